"""Regressions whose penalty drops whole columns, or whole groups of them."""
