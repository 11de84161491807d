"""How calls of each exact size fared in training, beyond what the trees expected of them.

Most variants, and most artefacts, recur from sample to sample, and a caller gives each the same size every time.
Trees can learn that only by growing large, and then they blur every other size too. Short sizes are not kept: so many
variants share them that a novel one would inherit the record of others.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from svweave.core.kernels.logistic import expit
from svweave.core.kernels.trees import Floats

PRIOR_PRECISION = 1.0  # Of a size's adjustment, in log-odds.
MIN_ADJUSTMENT = 0.1
MIN_SIZE_BP = 500
NEWTON_STEPS = 30
NO_SIZE = 2**40  # Above any size.


@dataclass(frozen=True)
class SizeMemory:
    sizes: list[int]  # In rising order.
    adjustments: list[float]  # To the log-odds.

    def __post_init__(self) -> None:
        rising = (np.diff(np.array([-1, *self.sizes, NO_SIZE], float)) > 0).all()
        if not rising or len(self.sizes) != len(self.adjustments) or (np.abs(self.adjustments) > 100).any():
            raise ValueError("a table of sizes is out of order or range")

    def recall(self, wanted: Floats) -> Floats:
        sizes, adjustments = np.array([*self.sizes, NO_SIZE]), np.array([*self.adjustments, 0], np.float32)
        places = np.searchsorted(sizes, wanted)
        return adjustments[places] * (sizes[places] == wanted)


def remember_sizes(
    columns: Mapping[str, Floats], scores: Floats, real: np.ndarray, weights: np.ndarray
) -> dict[str, SizeMemory]:
    """For each column of sizes, the most probable adjustments under a normal prior."""
    sizes = np.array(list(columns.values()))
    usable = sizes >= MIN_SIZE_BP
    owners, calls = np.nonzero(usable)
    distinct, groups = np.unique(owners * NO_SIZE + sizes[usable].astype(np.int64), return_inverse=True)
    adjustments, weights = np.zeros(len(distinct)), weights[calls]
    # All sizes move at once, so those of one call share each step.
    sharing = usable.sum(axis=0)[calls]
    for _ in range(NEWTON_STEPS):
        chances = expit(scores + np.bincount(calls, adjustments[groups], len(scores)))[calls]
        slope = np.bincount(groups, weights * (real[calls] - chances)) - PRIOR_PRECISION * adjustments
        curvature = np.bincount(groups, weights * sharing * chances * (1 - chances)) + PRIOR_PRECISION
        adjustments += (slope / curvature).clip(-1, 1)
    owner = np.where(np.abs(adjustments) >= MIN_ADJUSTMENT, distinct // NO_SIZE, -1)
    return {
        name: SizeMemory((distinct[kept] % NO_SIZE).tolist(), adjustments[kept].round(2).tolist())
        for index, name in enumerate(columns)
        if (kept := owner == index).any()
    }
