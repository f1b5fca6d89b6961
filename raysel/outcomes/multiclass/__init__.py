"""Several classes in one model."""
