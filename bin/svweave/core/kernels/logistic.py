"""SciPy has this too, but takes longer to import than a sample takes to fuse."""

import numpy as np


def expit(log_odds: np.ndarray) -> np.ndarray:
    """Probabilities from log-odds, never quite 0 or 1."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30, dtype=float)))
