"""`TablePreparer`: from the columns of a raw table to features."""
