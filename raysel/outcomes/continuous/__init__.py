"""A measurement."""
