"""Thin scikit-learn classes over the algorithms in the core."""
