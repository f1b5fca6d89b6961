"""Patients, and the splits and shuffles of them."""
