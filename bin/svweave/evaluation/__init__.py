"""Accuracy against a truth set, cross-validation, and diagnosis without one."""
