"""The six strategies and the two scores of Valection (Cooper et al. 2018). Budgets are at most the number of calls."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from svweave.core.kernels.intervals import Ints
from svweave.verify.candidates import Candidates, Flags, Floats, indicators
from svweave.verify.draws import Draw, allocate, pick, round_systematically

Strategy = Callable[[Candidates, int, np.random.Generator], Draw]


def _random(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    probabilities = np.full(len(candidates.cells), budget / candidates.total)
    return Draw(rng.choice(candidates.total, budget, replace=False), probabilities)


def _by_overlap(power: int, candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    """Each overlap level's share is proportional to a power of the level."""
    levels, level_of = np.unique(_levels(candidates), return_inverse=True)
    sizes = np.bincount(level_of, candidates.counts).astype(float)
    shares = allocate(budget, levels.astype(float) ** power, sizes)
    quotas = round_systematically(shares, rng)
    chosen = [pick(candidates, np.flatnonzero(level_of == level), quota, rng) for level, quota in enumerate(quotas)]
    return Draw(np.concatenate(chosen), (shares / sizes)[level_of])


def _equal_per_caller(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    """Callers take turns, so none gains from coming first."""
    urns = _Urns(candidates, _callers_of(candidates), rng)
    waiting = rng.permutation(len(urns.sizes)).tolist()
    while len(urns.chosen) < budget:
        waiting = [caller for caller in waiting if len(urns.chosen) < budget and urns.take(caller, 1)]
    return urns.draw()


def _directed(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    called_by = _callers_of(candidates)
    width = called_by.shape[1]
    entry_of = np.repeat((width - _levels(candidates)) * width, np.diff(called_by.indptr)) + called_by.indices
    entries, urn_of = np.unique(entry_of, return_inverse=True)
    urns = _Urns(candidates, sparse.csr_array((called_by.data, urn_of.astype(np.int32), called_by.indptr)), rng)
    order = np.lexsort((urns.sizes, entries // width))
    rows = entries[order] // width
    # Empty entries lead their row, so those after one are the rest of its row and all of the rows below.
    unvisited = np.searchsorted(rows, rows, side="right") - np.arange(len(rows)) + (width - 1 - rows) * width
    while (spent := len(urns.chosen)) < budget:
        for urn, count in zip(order.tolist(), unvisited.tolist(), strict=True):
            urns.take(urn, (budget - len(urns.chosen)) // count)
        if len(urns.chosen) == spent:
            # The paper's rule stalls when every share rounds to 0. From here on, only entries with calls left count.
            order = order[urns.scanned[order] < urns.sizes[order]]
            unvisited = np.arange(len(order), 0, -1)
    return urns.draw()


STRATEGIES: dict[str, Strategy] = {
    "random": _random,
    "equal-per-caller": _equal_per_caller,
    "equal-per-overlap": partial(_by_overlap, 0),
    "increasing-with-overlap": partial(_by_overlap, 1),
    "decreasing-with-overlap": partial(_by_overlap, -1),
    "directed": _directed,
}


def valection_scores(candidates: Candidates, rows: Ints, results: Flags) -> dict[str, Floats]:
    """The paper's two figures for each call set, from verified calls in the cells `rows`. NaN where it has none."""
    levels = indicators(_levels(candidates))
    called = ((candidates.call_sets.T * candidates.counts) @ levels).toarray()
    verified, true = ((candidates.call_sets[part].T @ levels[part]).toarray() for part in (rows, rows[results]))
    with np.errstate(invalid="ignore"):
        precision = true.sum(1) / verified.sum(1)
        recall = np.where(np.isnan(precision), np.nan, true.sum(1) / results.sum())
        weighted = (called * true / np.maximum(verified, 1)).sum(1) / (called * (verified > 0)).sum(1)
    return {
        "valection_precision": precision,
        "valection_recall": recall,
        "valection_f1": _f1(precision, recall),
        "weighted_precision": weighted,
        "weighted_f1": _f1(weighted, recall),
    }


def _f1(precision: Floats, recall: Floats) -> Floats:
    return 2 * precision * recall / np.where(precision + recall == 0, 1, precision + recall)


def _callers_of(candidates: Candidates) -> sparse.csr_array:
    """The paper has no candidate that every caller filtered out. Those count as the calls of one more caller."""
    unclaimed = candidates.overlap == 0
    return candidates.made_with(unclaimed) if unclaimed.any() else candidates.made


def _levels(candidates: Candidates) -> Ints:
    return np.maximum(candidates.overlap, 1)


class _Urns:
    """Overlapping groups of calls, each read in its own random order. A call taken from one is closed to the rest."""

    def __init__(self, candidates: Candidates, members: sparse.csr_array, rng: np.random.Generator) -> None:
        self._members, self._rng = members.tocsc(), rng
        cells = self._members.indices
        # The urns' calls are laid end to end. Each run of them is one cell's.
        self._bounds = np.r_[0, np.cumsum(candidates.counts[cells])]
        self._firsts, self._starts = candidates.firsts[cells], self._bounds[self._members.indptr]
        self._swapped: dict[int, int] = {}
        self.sizes = np.diff(self._starts)
        self.scanned = np.zeros_like(self.sizes)
        self.chosen: set[int] = set()

    def take(self, urn: int, count: int) -> int:
        """Take up to `count` open calls; return how many there were."""
        before = len(self.chosen)
        while len(self.chosen) < before + count and self.scanned[urn] < self.sizes[urn]:
            # One step of a Fisher-Yates shuffle, so that the cost follows the budget and not the calls.
            first = self._starts[urn] + self.scanned[urn]
            slot = self._rng.integers(first, self._starts[urn + 1])
            picked, self._swapped[slot] = self._swapped.get(slot, slot), self._swapped.get(first, first)
            run = self._bounds.searchsorted(picked, side="right") - 1
            self.chosen.add(int(self._firsts[run] + picked - self._bounds[run]))
            self.scanned[urn] += 1
        return len(self.chosen) - before

    def draw(self) -> Draw:
        """A call's chance, given how far each urn was read, is that of lying in the read part of any of its urns."""
        unread = np.maximum(1 - self.scanned / np.maximum(self.sizes, 1), np.finfo(float).tiny)
        return Draw(np.array(sorted(self.chosen)), -np.expm1(self._members @ np.log(unread)))
