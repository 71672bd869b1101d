"""Reading a table as people save it, preparing its columns, and writing results."""
