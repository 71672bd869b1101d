"""`cluster`: read, prepare, fit, check and describe, in memory or on Dask."""
