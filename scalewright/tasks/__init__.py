"""Kinds of item, and how an answer is graded."""
