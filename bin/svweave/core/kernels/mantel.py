"""The Mantel test, over a stack of distance matrices whose rows and columns are the same objects."""

from itertools import permutations
from math import factorial

import numpy as np

from svweave.core.kernels.pieces import Floats

PERMUTATIONS = 999


def mantel(first: Floats, second: Floats, generator: np.random.Generator) -> tuple[float, float] | None:
    """The correlation, and the p-value from permuting the objects. None when either side is constant.

    Each matrix is centred, so that differences between the matrices of a stack do not pass for resemblance.
    The test is exact when there are few enough permutations to try them all.
    """
    count = first.shape[1]
    rows, columns = np.triu_indices(count, 1)
    first, second = (stack - stack[:, rows, columns].mean(axis=1)[:, None, None] for stack in (first, second))
    cells = first[:, rows, columns]
    scale = np.linalg.norm(cells) * np.linalg.norm(second[:, rows, columns])
    if scale < 1e-9:
        return None
    if factorial(count) <= PERMUTATIONS:
        orders = np.array(list(permutations(range(count))))
    else:
        orders = np.array([np.arange(count), *(generator.permutation(count) for _ in range(PERMUTATIONS))])
    correlations = np.array([np.sum(cells * second[:, order[rows], order[columns]]) for order in orders]) / scale
    return float(correlations[0]), float(np.mean(correlations >= correlations[0] - 1e-9))
