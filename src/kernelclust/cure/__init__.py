"""`CURE`: a hierarchy of clusters with scattered representatives."""
