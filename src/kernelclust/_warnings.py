"""Warnings that callers may want to filter."""


class CollapseWarning(UserWarning):
    """A fit ended with fewer real clusters than were asked for."""
