"""Repeated fits: `compare`, `reproduce`, `stability` and consensus."""
