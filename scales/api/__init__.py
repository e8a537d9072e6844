"""The JSON API for builds, published scales and systems."""
