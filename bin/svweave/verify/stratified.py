"""The stratified strategy: spend assays where they do most for the error of the F1 estimates."""

import numpy as np

from svweave.verify.candidates import Candidates, Floats
from svweave.verify.draws import Draw, round_systematically, share_out

# Spread evenly, in case the guesses are wrong. A model's probabilities are bolder than guesses from agreement.
UNIFORM_SHARE_SCORED, UNIFORM_SHARE_UNSCORED = 0.2, 0.05


def stratified(candidates: Candidates, budget: int, rng: np.random.Generator) -> Draw:
    """Draw systematically along the strata, so that every stratum and every run of strata gets its share."""
    guesses = candidates.guesses
    needs = np.sqrt(guesses * (1 - guesses) * _leverage(candidates, guesses))
    uniform = UNIFORM_SHARE_UNSCORED if np.isnan(candidates.probabilities).all() else UNIFORM_SHARE_SCORED
    weights = (1 - uniform) * needs / needs.sum() + uniform / len(candidates)
    chances = share_out(budget, weights, np.ones(len(candidates)))
    order = np.argsort(candidates.strata + rng.random(len(candidates)))
    return Draw(order[round_systematically(chances[order], rng) > 0], chances)


def _leverage(candidates: Candidates, guesses: Floats) -> Floats:
    """How far each candidate's truth moves the F1 scores: the sum of their squared derivatives."""
    sets = candidates.call_sets
    scale = sets.sum(0) + guesses.sum()
    f1 = 2 * (sets.T @ guesses) / scale
    return sets @ (4 * (1 - f1) / scale**2) + (((f1 / scale) ** 2).sum() or 1)  # 0 if every call set is empty.
