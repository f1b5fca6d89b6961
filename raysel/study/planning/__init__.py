"""Stage 1: from settings and a Dataset to a checked Plan."""
