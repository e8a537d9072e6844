"""Every change of state to builds and published scales."""
