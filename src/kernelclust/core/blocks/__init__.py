"""Embedded rows, read in blocks from memory, a memory map or Dask."""
