"""Classifiers, and the scores of feature subsets."""
