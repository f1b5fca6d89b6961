"""Stability, AUC and their intervals, as pure functions."""
