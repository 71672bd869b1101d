"""Comparing methods, judging results and choosing without labels."""
