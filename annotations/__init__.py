"""Accounts, studies, items and the answers that people give."""
