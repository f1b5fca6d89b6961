"""Stage 2: every method on every split, and the choice of a winner."""
