"""`read_table`, which reads a table as people save it, and the writing of tables."""
