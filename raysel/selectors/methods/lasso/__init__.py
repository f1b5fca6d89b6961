"""LASSO, and the methods built on it."""
