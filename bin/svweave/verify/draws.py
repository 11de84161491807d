"""Unequal-probability sampling of a fixed size."""

from dataclasses import dataclass

import numpy as np

from svweave.core.kernels.intervals import Ints
from svweave.verify.candidates import Candidates, Floats


@dataclass(frozen=True)
class Draw:
    chosen: Ints  # Candidates, by number.
    selection_probabilities: Floats  # Of a candidate in each cell.


def allocate(total: int, weights: Floats, limits: Floats) -> Floats:
    """Split `total` in proportion to positive `weights`; what one cannot take goes to the rest, in proportion."""
    if total >= limits.sum():
        return limits
    full = np.zeros(len(weights), bool)
    while True:
        shares = weights * ((total - limits[full].sum()) / weights[~full].sum())
        overflowing = ~full & (shares > limits)
        if not overflowing.any():
            return np.where(full, limits, shares)
        full |= overflowing


def pick(candidates: Candidates, cells: Ints, quota: int, rng: np.random.Generator) -> Ints:
    """A simple random sample of the candidates in these cells."""
    ends = np.cumsum(candidates.counts[cells])
    ranks = rng.choice(ends[-1], quota, replace=False)
    own = np.searchsorted(ends, ranks, side="right")
    return candidates.firsts[cells[own]] + ends[own] - 1 - ranks


def round_systematically(shares: Floats, rng: np.random.Generator) -> Ints:
    """Round each share up or down, keeping its mean and the whole-number total. Any run is within 1 of its sum."""
    whole = np.floor(shares).astype(np.int64)
    reach = np.cumsum(shares - whole)
    points = np.arange(round(reach[-1])) + rng.random()
    return whole + np.bincount(np.searchsorted(reach, np.minimum(points, reach[-1])), minlength=len(shares))
