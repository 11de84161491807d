"""How calls of each exact size fared in training, beyond what a forest expected of them.

Most variants, and most artefacts, recur from sample to sample, and a caller gives each the same size every time.
Trees can learn that only by growing large, and then they blur every other size too. Short sizes are not kept: so many
variants share them that a novel one would inherit the record of others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svweave.core.calls import MAX_CALLERS
from svweave.core.kernels.forest import Floats
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit

PRIOR_PRECISION = 1.0  # Of a size's adjustment, in log-odds.
MIN_ADJUSTMENT = 0.1
MIN_SIZE_BP = 500
NEWTON_STEPS = 30


@dataclass(frozen=True)
class SizeMemory:
    keys: list[int]  # Rising.
    adjustments: list[float]  # To the log-odds.

    def __post_init__(self) -> None:
        rising = (np.diff(np.array([-1, *self.keys, 2**40], float)) > 0).all()
        if not rising or len(self.keys) != len(self.adjustments) or (np.abs(self.adjustments) > 100).any():
            raise ValueError("a memory of sizes is out of order or range")

    def recall(self, wanted: Ints) -> Floats:
        """For each column of keys, the sum of their adjustments. A negative key is none."""
        (keys, adjustments), given = self._arrays, wanted >= 0
        places = np.searchsorted(keys, wanted[given])
        found = np.zeros(wanted.shape, np.float32)
        found[given] = adjustments[places] * (keys[places] == wanted[given])
        return found.sum(axis=0)

    @cached_property
    def _arrays(self) -> tuple[Ints, Floats]:
        return np.array([*self.keys, 2**40]), np.array([*self.adjustments, 0], np.float32)


def size_keys(sizes: Floats) -> Ints:
    """From a row of sizes for each of a model's callers."""
    return np.where(sizes >= MIN_SIZE_BP, sizes.astype(np.int64) * MAX_CALLERS + np.arange(len(sizes))[:, None], -1)


def remember_sizes(keys: Ints, scores: Floats, real: np.ndarray, weights: np.ndarray) -> SizeMemory:
    """The most probable adjustments under a normal prior. The calls of one event share a weight of 1."""
    usable = keys >= 0
    distinct, groups = np.unique(keys[usable], return_inverse=True)
    calls = np.nonzero(usable)[1]
    adjustments, weights = np.zeros(len(distinct)), weights[calls]
    # All sizes move at once, so those of one call share each step.
    sharing = usable.sum(axis=0)[calls]
    for _ in range(NEWTON_STEPS):
        chances = expit(scores + np.bincount(calls, adjustments[groups], len(scores)))[calls]
        slope = np.bincount(groups, weights * (real[calls] - chances)) - PRIOR_PRECISION * adjustments
        curvature = np.bincount(groups, weights * sharing * chances * (1 - chances)) + PRIOR_PRECISION
        adjustments += (slope / curvature).clip(-1, 1)
    kept = np.abs(adjustments) >= MIN_ADJUSTMENT
    return SizeMemory(distinct[kept].tolist(), adjustments[kept].round(2).tolist())
