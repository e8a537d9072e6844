"""Present builds and scores. The command and the site show the same output."""
