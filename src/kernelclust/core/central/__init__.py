"""The engine of the methods that describe each cluster by a centre."""
