"""The evidence model: boosted trees judge each call from its own record, then among the other callers' calls."""
