"""Arrays in, arrays out: the algorithms behind the estimators."""
