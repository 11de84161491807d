"""Boosted trees as plain numbers, and a fast way to add them up.

Evaluation uses the idea known as QuickScorer. Number a tree's leaves from left to right. A split
that a row fails rules out the leaves of its left branch, and the row ends in the first leaf that is left. So for each
feature, one table lookup gives what it rules out in every tree at once, and no tree is ever walked.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

MAX_LEAVES = 32
MAX_TREES = 2000
MAX_THRESHOLDS = 1024  # For each feature.
FEW_THRESHOLDS = 200  # Their count must fit in a byte.
ROWS_PER_BLOCK = 1024  # Keeps the working set in the processor's cache.


def _count_below(thresholds: Floats, values: Floats) -> np.ndarray:
    """Comparing with every threshold is vectorised, and beats a binary search until there are very many."""
    if len(thresholds) > FEW_THRESHOLDS:
        return np.searchsorted(thresholds, values)
    return (values > thresholds[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8)


@dataclass(frozen=True)
class Forest:
    """The five lists describe one split each. A row goes left when its value is at most the threshold."""

    width: int  # The number of features.
    leaves: list[list[float]]  # For each tree, from left to right.
    tree: list[int]
    feature: list[int]
    threshold: list[float]
    first_leaf: list[int]  # Of the left branch.
    leaf_count: list[int]

    def __post_init__(self) -> None:
        sizes = np.array([len(values) for values in self.leaves], int)
        if not 0 < len(sizes) <= MAX_TREES or sizes.min() < 1 or sizes.max() > MAX_LEAVES:
            raise ValueError("a forest has too many or too few trees or leaves")
        if max(max(map(abs, values)) for values in self.leaves) > 1e6:
            raise ValueError("a leaf is out of range")
        if {len(self.feature), len(self.threshold), len(self.first_leaf), len(self.leaf_count)} != {len(self.tree)}:
            raise ValueError("a forest's lists differ in length")
        tree, feature, first, count = np.array([self.tree, self.feature, self.first_leaf, self.leaf_count], float)
        if not (
            ((tree >= 0) & (tree < len(sizes)) & (feature >= 0) & (feature < self.width)).all()
            and ((first >= 0) & (count > 0) & (first + count < sizes[tree.astype(int)])).all()
            and (np.abs(self.threshold) < 1e38).all()
        ):
            raise ValueError("a split is out of range")
        if len(set(self.threshold)) > MAX_THRESHOLDS * len(set(self.feature)):
            raise ValueError("a forest has too many thresholds")

    def predict(self, features: Floats) -> Floats:
        """The sum of the trees, for a matrix with a row for each feature. NaN is not allowed."""
        values, tables = self._tables
        bins = [_count_below(thresholds, features[feature]) for feature, thresholds, _ in tables]
        # The lowest set bit is found by counting the bits up to and including it, hence the minus one.
        offsets = np.arange(len(values), dtype=np.intp) * values.shape[1] - 1
        sums = np.full(features.shape[1], values[:, 0].sum())
        for low in range(0, len(sums) if tables else 0, ROWS_PER_BLOCK):
            block = slice(low, low + ROWS_PER_BLOCK)
            alive = tables[0][2].take(bins[0][block], axis=0)
            for (_, _, masks), rows in zip(tables[1:], bins[1:], strict=True):
                alive &= masks.take(rows[block], axis=0)
            sums[block] = values.take(np.bitwise_count(alive ^ (alive - 1)) + offsets).sum(axis=1)
        return sums

    @cached_property
    def _tables(self) -> tuple[Floats, list[tuple[int, Floats, np.ndarray]]]:
        """Leaf values, and for each feature its thresholds and the leaves still possible past each of them."""
        widest = max(map(len, self.leaves))
        values = np.array([row + [0] * (widest - len(row)) for row in self.leaves], np.float32)
        word = np.min_scalar_type((1 << widest) - 1)
        tree, feature = np.array(self.tree, int), np.array(self.feature, int)
        threshold = np.array(self.threshold, np.float32)
        kept = ~(((1 << np.array(self.leaf_count, int)) - 1) << np.array(self.first_leaf, int))
        tables = []
        for used in sorted(set(self.feature)):
            splits = feature == used
            thresholds, place = np.unique(threshold[splits], return_inverse=True)
            masks = np.full((len(thresholds) + 1, len(values)), np.iinfo(word).max, word)
            np.bitwise_and.at(masks, (place + 1, tree[splits]), kept[splits].astype(word))
            tables.append((used, thresholds, np.bitwise_and.accumulate(masks)))
        return values, tables
