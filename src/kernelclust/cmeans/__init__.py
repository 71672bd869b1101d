"""`FuzzyCMeans`, `KernelFuzzyCMeans` and `KernelKMeans`: a rule, a geometry and one loop."""
