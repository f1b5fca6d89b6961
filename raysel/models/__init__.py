"""Training sets, the models that are fitted to them, and the frozen model."""
