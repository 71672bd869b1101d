"""The one registry of methods, with their grids and their limits."""
