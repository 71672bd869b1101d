"""The summaries of the commands, and `cluster`: read, prepare, fit, check and describe."""
