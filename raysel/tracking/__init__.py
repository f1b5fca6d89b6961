"""From a run folder to MLflow."""
