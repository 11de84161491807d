"""The stratified strategy: spend assays where they do most for the error of the F1 estimates."""

import numpy as np

from svweave.verify.candidates import Candidates, Floats
from svweave.verify.draws import Draw, allocate, round_systematically

# Spread evenly, in case the priors are wrong. A model's probabilities are bolder than priors from agreement.
UNIFORM_FRACTION_SCORED, UNIFORM_FRACTION_UNSCORED = 0.2, 0.05


def stratified(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    """Draw systematically along the strata, so that every stratum and every run of strata gets its share."""
    priors, counts, order = candidates.priors, candidates.counts, candidates.strata_order
    needs = counts * np.sqrt(priors * (1 - priors) * _leverage(candidates))
    uniform = UNIFORM_FRACTION_SCORED if candidates.scored.any() else UNIFORM_FRACTION_UNSCORED
    weights = (1 - uniform) * needs / needs.sum() + uniform * counts / candidates.total
    shares = allocate(budget, weights, counts.astype(float))
    quotas = round_systematically(shares[order], rng)
    chosen = [
        candidates.firsts[cell] + rng.choice(counts[cell], quota, replace=False)
        for cell, quota in zip(order[quotas > 0], quotas[quotas > 0], strict=True)
    ]
    return Draw(np.concatenate(chosen), shares / counts)


def _leverage(candidates: Candidates) -> Floats:
    """How far a candidate's truth moves the F1 scores: the sum of their squared derivatives."""
    sets, expected = candidates.call_sets, candidates.priors * candidates.counts
    scale = candidates.set_sizes + expected.sum()
    f1 = 2 * (sets.T @ expected) / scale
    return sets @ (4 * (1 - f1) / scale**2) + (((f1 / scale) ** 2).sum() or 1)  # 0 if every call set is empty.
