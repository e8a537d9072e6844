"""Builds, their review, published scales, and scoring systems on them."""
