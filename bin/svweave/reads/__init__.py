"""Alignment QC, and evidence from reads."""
