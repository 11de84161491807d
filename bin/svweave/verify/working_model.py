"""A ridge logistic regression of lab results on what is known of every candidate.

The estimates correct for this model's errors, so it need not be right: a better fit only narrows the intervals.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit
from svweave.verify.candidates import Candidates, Flags, Floats, indicators

MAX_TERMS = 400  # Those that touch most candidates are kept, which bounds the time for any number of callers.
# Prior standard deviations, in log odds: of a shift of all the priors, and of a change in their slope.
COMMON_SPREADS = (1.5, 0.4)
# The spread of the other effects is learnt, starting from a value that counts as a few effects already seen.
EFFECT_SPREAD, EFFECT_SPREAD_COUNT = 1.4, 3
DETAIL_SHRINK = 0.7  # Overlap, type and size matter less than who made the call.
SCORED_SHRINK = 0.5  # An evidence model has left less to explain.
NEWTON_STEPS, NEWTON_TOLERANCE = 30, 0.02


@dataclass(frozen=True)
class Fit:
    logits: Floats  # Of every cell.
    covariance: Floats  # Of the terms' effects.


class WorkingModel:
    """The candidates' priors, with effects of call sets, their combinations, overlap, type and size."""

    def __init__(self, candidates: Candidates, max_terms: int = MAX_TERMS) -> None:
        self._offsets = np.log(candidates.priors / (1 - candidates.priors))
        kinds, sizes, groups = candidates.kinds, candidates.size_bins, candidates.groups
        details = [indicators(candidates.overlap)]
        if kinds.any():
            details += [indicators(kinds), _crossed(kinds, groups)]
        if sizes.any():
            details += [_crossed(kinds, sizes), _crossed(groups, sizes)]
        blocks = [candidates.call_sets, indicators(groups), *(DETAIL_SHRINK * detail for detail in details)]
        effects = sparse.hstack(blocks, format="csr")
        kept = np.argsort(
            -np.bincount(effects.indices, np.repeat(candidates.counts, np.diff(effects.indptr))), kind="stable"
        )[:max_terms]
        shrink = sparse.diags_array(np.where(candidates.scored, SCORED_SHRINK, 1.0))
        common = sparse.csr_array(np.c_[np.ones(len(kinds)), self._offsets])
        self.terms = sparse.hstack([common, shrink @ effects[:, kept]], format="csr")

    def fit(self, rows: Ints, results: Flags) -> Fit:
        cells, cell_of = np.unique(rows, return_inverse=True)
        terms, assays, true = self.terms[cells], np.bincount(cell_of), np.bincount(cell_of, results)
        seen = np.union1d(range(len(COMMON_SPREADS)), terms.indices)
        effects, covariance, prior_variance = _fit_ridge(terms[:, seen].toarray(), self._offsets[cells], assays, true)
        all_effects, all_covariance = np.zeros(terms.shape[1]), prior_variance * np.eye(terms.shape[1])
        all_effects[seen], all_covariance[np.ix_(seen, seen)] = effects, covariance
        return Fit(self._offsets + self.terms @ all_effects, all_covariance)


def _fit_ridge(terms: Floats, offsets: Floats, assays: Ints, true: Ints) -> tuple[Floats, Floats, float]:
    """Effects, their covariance and their prior variance, by Newton's method with MacKay's update of the prior."""
    free = slice(len(COMMON_SPREADS), None)
    prior_variance = EFFECT_SPREAD**2
    penalties = np.r_[np.power(COMMON_SPREADS, -2), np.full(terms.shape[1] - len(COMMON_SPREADS), 1 / prior_variance)]
    effects = np.zeros(terms.shape[1])

    def loss(effects: Floats) -> float:
        logits = offsets + terms @ effects
        return assays @ np.logaddexp(0, logits) - true @ logits + penalties @ effects**2 / 2

    for steps_taken in range(NEWTON_STEPS):
        fitted = expit(offsets + terms @ effects)
        scaled = terms * np.sqrt(assays * fitted * (1 - fitted))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(penalties))
        step = covariance @ (terms.T @ (true - assays * fitted) - penalties * effects)
        if np.abs(step).max() < NEWTON_TOLERANCE:
            break
        while loss(effects + step) > loss(effects):
            step /= 2
        effects += step
        if steps_taken:
            learnt = (1 - penalties * covariance.diagonal())[free].sum()
            squares = effects[free] @ effects[free] + EFFECT_SPREAD_COUNT * EFFECT_SPREAD**2
            prior_variance = squares / (learnt + EFFECT_SPREAD_COUNT)
            penalties[free] = 1 / prior_variance
    return effects, covariance, prior_variance


def _crossed(first: Ints, second: Ints) -> sparse.csr_array:
    return indicators(np.unique(first * (second.max() + 1) + second, return_inverse=True)[1])
