"""Generated data for the demo and the tests: a small population, what callers report of it, and its reads."""
