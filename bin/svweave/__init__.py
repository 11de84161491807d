"""Fuse structural variant callers, merge a cohort, and choose which calls to verify. See `svweave.api`."""

__version__ = "0.3.0"
