"""Fuse a sample's callers: the evidence model, FusorSV, model files and the fused folder."""
