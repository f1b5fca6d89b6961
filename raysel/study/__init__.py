"""Methods on shared trials, and what follows from the records."""
