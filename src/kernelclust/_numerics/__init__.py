"""Distances, kernels, neighbours, graphs, blocks of rows, coresets and predictors."""
