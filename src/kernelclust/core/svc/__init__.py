"""Support Vector Clustering: the sphere, the segment test and the width search."""
