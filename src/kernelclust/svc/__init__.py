"""`SupportVectorClustering`: the sphere, the segment test and the width search."""
