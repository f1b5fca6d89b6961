"""Predictions beside their outcomes: held-out ones, and those of external cohorts."""
