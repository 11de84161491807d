"""Merge samples into a cohort VCF, and work on that VCF."""
