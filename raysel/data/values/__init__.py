"""Cells that are no plain numbers: missing codes, units and detection limits."""
