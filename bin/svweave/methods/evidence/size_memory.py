"""How calls of each exact type and size fared in training, beyond what a forest expected of them.

Most variants, and most artefacts, recur from sample to sample, and a caller gives each the same size every time.
Trees can learn that only by growing large, and then they blur every other size too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svweave.kernels.forest import Floats
from svweave.kernels.intervals import Ints
from svweave.kernels.logistic import expit
from svweave.methods.evidence.features import CALL_FEATURES

PRIOR_PRECISION = 1.0  # Of a size's adjustment, in log-odds.
MIN_ADJUSTMENT = 0.1
NEWTON_STEPS = 6


@dataclass(frozen=True)
class SizeMemory:
    keys: list[int]  # Rising. Four times the size, plus the type's index.
    adjustments: list[float]  # To the log-odds.

    def __post_init__(self) -> None:
        rising = (np.diff(np.array([-1, *self.keys, 2**40], float)) > 0).all()
        if not rising or len(self.keys) != len(self.adjustments) or (np.abs(self.adjustments) > 100).any():
            raise ValueError("a memory of sizes is out of order or range")

    def recall(self, features: Floats) -> Floats:
        """The adjustment of each call, from features that start with CALL_FEATURES."""
        (keys, adjustments), wanted = self._arrays, _keys(features)
        places = np.searchsorted(keys, wanted)
        return adjustments[places] * (keys[places] == wanted)

    @cached_property
    def _arrays(self) -> tuple[Ints, Floats]:
        return np.array([*self.keys, 2**40]), np.array([*self.adjustments, 0], np.float32)


def remember_sizes(features: Floats, scores: Floats, real: np.ndarray) -> SizeMemory:
    """The most probable adjustment for each size, under a normal prior."""
    keys, groups = np.unique(_keys(features), return_inverse=True)
    adjustments = np.zeros(len(keys))
    for _ in range(NEWTON_STEPS):
        chances = expit(scores + adjustments[groups])
        slope = np.bincount(groups, real - chances) - PRIOR_PRECISION * adjustments
        adjustments += (slope / (np.bincount(groups, chances * (1 - chances)) + PRIOR_PRECISION)).clip(-2, 2)
    kept = np.abs(adjustments) >= MIN_ADJUSTMENT
    return SizeMemory(keys[kept].tolist(), adjustments[kept].round(2).tolist())


def _keys(features: Floats) -> Ints:
    size, kind = (features[list(CALL_FEATURES).index(name)].astype(np.int64) for name in ("size", "type"))
    return size * 4 + kind
