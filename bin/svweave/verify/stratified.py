"""The stratified strategy: spend assays where they do most for the error of the F1 estimates."""

import numpy as np

from svweave.verify.candidates import Candidates, Floats
from svweave.verify.draws import Draw, allocate, round_systematically

# Spread evenly, in case the priors are wrong. A model's probabilities are bolder than priors from agreement.
UNIFORM_FRACTION_SCORED, UNIFORM_FRACTION_UNSCORED = 0.2, 0.05


def stratified(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    """Draw systematically along the strata, so that every stratum and every run of strata gets its share."""
    priors = candidates.priors
    needs = np.sqrt(priors * (1 - priors) * _leverage(candidates, priors))
    uniform = UNIFORM_FRACTION_UNSCORED if np.isnan(candidates.probabilities).all() else UNIFORM_FRACTION_SCORED
    weights = (1 - uniform) * needs / needs.sum() + uniform / len(candidates)
    chances = allocate(budget, weights, np.ones(len(candidates)))
    order = np.argsort(candidates.strata + rng.random(len(candidates)))
    return Draw(order[round_systematically(chances[order], rng) > 0], chances)


def _leverage(candidates: Candidates, priors: Floats) -> Floats:
    """How far each candidate's truth moves the F1 scores: the sum of their squared derivatives."""
    sets = candidates.call_sets
    scale = sets.sum(0) + priors.sum()
    f1 = 2 * (sets.T @ priors) / scale
    return sets @ (4 * (1 - f1) / scale**2) + (((f1 / scale) ** 2).sum() or 1)  # 0 if every call set is empty.
