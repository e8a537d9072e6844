"""The site that ties the apps together, and the `scalewright` command."""
