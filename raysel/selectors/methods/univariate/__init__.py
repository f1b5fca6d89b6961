"""Methods that score each column on its own."""
