"""Array kernels, with no knowledge of callers or files."""
