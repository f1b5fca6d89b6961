"""Stage 4: the sections of the result."""
