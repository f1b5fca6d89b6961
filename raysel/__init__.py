"""Fast, honest feature selection for small cohorts with many features."""

__version__ = "0.1.0"
