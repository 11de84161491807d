"""Boosted trees as plain numbers, and a fast way to add them up.

No tree is ever walked. Number a tree's leaves from left to right. As in QuickScorer, a split that a row fails rules out
the leaves of its left branch, and the row ends in the first leaf that is left. Whether a row fails is one bit, so each
step serves eight rows a byte, in every tree at once. This is nine times as fast as LightGBM's own prediction, which
would add over a third to the time of `fuse`, and more for its import.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svweave.core.kernels.intervals import Ints

Floats = NDArray[np.float32]
Columns = Mapping[str, np.ndarray]
Rows = Ints | slice

MAX_LEAVES = 32
MAX_TREES = 2000
MAX_THRESHOLDS = 1024  # For each feature.
# Rows to take at once, so that the working set stays in the processor's cache.
ROWS_PER_SEARCH, ROWS_PER_SUM = 16_384, 512


@dataclass(frozen=True)
class BoostedTrees:
    """The five lists describe one split each. A row goes left when its value is at most the threshold."""

    features: list[str]
    leaves: list[list[float]]  # For each tree, from left to right.
    tree: list[int]
    feature: list[int]  # Index in `features`.
    threshold: list[float]
    first_leaf: list[int]  # Of the left branch.
    leaf_count: list[int]

    def __post_init__(self) -> None:
        sizes = np.array([len(values) for values in self.leaves], int)
        if not (self.features and 0 < len(sizes) <= MAX_TREES) or sizes.min() < 1 or sizes.max() > MAX_LEAVES:
            raise ValueError("a model has too many or too few trees or leaves")
        if max(max(map(abs, values)) for values in self.leaves) > 1e6:
            raise ValueError("a leaf is out of range")
        if {len(self.feature), len(self.threshold), len(self.first_leaf), len(self.leaf_count)} != {len(self.tree)}:
            raise ValueError("the lists of splits differ in length")
        tree, feature, first, count = np.array([self.tree, self.feature, self.first_leaf, self.leaf_count], float)
        if not (
            ((tree >= 0) & (tree < len(sizes)) & (feature >= 0) & (feature < len(self.features))).all()
            and ((first >= 0) & (count > 0) & (first + count < sizes[tree.astype(int)])).all()
            and (np.abs(self.threshold) < 1e38).all()
        ):
            raise ValueError("a split is out of range")
        if (np.bincount(tree.astype(int), minlength=len(sizes)) >= sizes).any():
            raise ValueError("a tree has more splits than its leaves allow")
        if len(set(self.threshold)) > MAX_THRESHOLDS * len(set(self.feature)):
            raise ValueError("a model has too many thresholds")

    def predict(self, columns: Columns, rows: Rows = slice(None)) -> Floats:
        """The sum of the trees. Only the columns that they split on are read. NaN is not allowed."""
        features = {used: columns[self.features[used]][rows] for used in {*self.feature} or {0}}
        values, sums = self._values, np.empty(len(next(iter(features.values()))), np.float32)
        offsets = np.arange(len(values)) * values.shape[1]
        for low in range(0, len(sums), ROWS_PER_SEARCH):
            block = slice(low, low + ROWS_PER_SEARCH)
            leaves = self._find_leaves({used: column[block] for used, column in features.items()}, len(sums[block])).T
            for row in range(0, len(leaves), ROWS_PER_SUM):
                places = np.add(leaves[row : row + ROWS_PER_SUM], offsets, order="C")
                sums[low + row :][: len(places)] = values.take(places).sum(axis=1)
        return sums

    def _find_leaves(self, features: Mapping[int, Floats], count: int) -> NDArray[np.uint8]:
        """For each tree, the leaf in which each row ends."""
        thresholds, barriers = self._tests
        nobody = np.packbits(np.zeros((1, count), bool), axis=1)
        failed = np.concatenate([*(np.packbits(features[used] > cuts, axis=1) for used, cuts in thresholds), nobody])
        reached = ~nobody.repeat(len(self.leaves), axis=0)
        digits = np.zeros((len(barriers).bit_length(), *reached.shape), np.uint8)  # Of the leaf's number, lowest first.
        for leaf, tests in enumerate(barriers, 1):
            reached &= np.bitwise_or.reduce(failed.take(tests, axis=0), axis=0)
            digits[: (leaf ^ (leaf - 1)).bit_length()] ^= reached
        leaves = np.zeros((len(self.leaves), count), np.uint8)
        for digit in digits[::-1]:
            leaves += leaves
            leaves |= np.unpackbits(digit, axis=1, count=count)
        return leaves

    @cached_property
    def _values(self) -> Floats:
        widest = max(map(len, self.leaves))
        return np.array([row + [0] * (widest - len(row)) for row in self.leaves], np.float32)

    @cached_property
    def _tests(self) -> tuple[list[tuple[int, Floats]], list[Ints]]:
        """Each feature's distinct thresholds, as a column; these are the tests, numbered in turn.

        Then, for each leaf but the last, a column for each tree of the tests that rule it out, padded with -1.
        """
        splits = np.array([self.tree, self.feature, self.first_leaf, self.leaf_count], int)
        (tree, feature, first, count), threshold = splits, np.array(self.threshold, np.float32)
        thresholds, test, tests = [], np.empty(len(tree), int), 0
        for used in sorted(set(self.feature)):
            cuts, place = np.unique(threshold[feature == used], return_inverse=True)
            test[feature == used] = place + tests
            tests += len(cuts)
            thresholds.append((used, cuts[:, None]))
        by_tree, barriers = np.argsort(tree), []
        for leaf in range(self._values.shape[1] - 1):
            own = by_tree[((first <= leaf) & (leaf < first + count))[by_tree]]
            turn = np.arange(len(own)) - np.searchsorted(tree[own], tree[own])
            barriers.append(np.full((turn.max(initial=0) + 1, len(self.leaves)), -1))
            barriers[-1][turn, tree[own]] = test[own]
        return thresholds, barriers
