"""Move an evidence model's probabilities to what the lab found. The trees, and so the order of a type's calls, stay.

A few hundred assays cannot draw a curve, so each type's log-odds only get a shift and a slope (Platt scaling).
Priors pull each type towards the others and all towards no change, so a type with few assays borrows from the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from svweave.core.errors import InputError
from svweave.core.kernels.pieces import Floats
from svweave.core.kernels.trees import BoostedTrees
from svweave.fusion.evidence.model import Calibration, EvidenceModel

MIN_ASSAYS = 20
PROBABILITY_STEP = 1e-4  # What a VCF rounds PROB to.
# Prior standard deviations of the shift and of the slope's logarithm: shared by all types, and each type's own.
SHARED_SPREAD, OWN_SPREAD = (1.0, 0.3), (1.0, 0.2)


@dataclass(frozen=True)
class Correction:
    shift: float
    slope: float

    def of_log_odds(self, log_odds: ArrayLike) -> Floats:
        return self.shift + self.slope * np.asarray(log_odds)

    def of_probability(self, probability: ArrayLike) -> Floats:
        return expit(self.of_log_odds(logit(probability)))


def recalibrate(model: EvidenceModel, assays: pl.DataFrame) -> EvidenceModel:
    """`assays` are events that this model scored, with their `result` and `weight`. The thresholds are chosen anew."""
    groups = _groups(model)
    scored = assays.filter(pl.col("probability").is_not_null(), pl.col("type").is_in(list(groups)))
    if len(scored) < MIN_ASSAYS:
        raise InputError(
            f"Only {len(scored)} of the verified calls have a probability, and recalibration takes {MIN_ASSAYS}. "
            "Verify more, with `select --exclude`."
        )
    corrections = _fit_corrections(scored, groups)
    types = {
        kind: replace(part, calibration=_correct_curve(part.calibration, corrections[kind]))
        for kind, part in model.types.items()
    }
    if sites := model.known_sites:
        sites = replace(sites, trees=_correct_site_trees(sites.trees, corrections[min(corrections)]))
    return replace(model.with_types(types), known_sites=sites)


def _groups(model: EvidenceModel) -> dict[str, int]:
    """Types of one number get one correction: those that share their trees, or that a VCF cannot tell apart."""
    if model.known_sites:
        return dict.fromkeys(model.types, 0)
    groups = {kind: number for number, kind in enumerate(model.types)}
    if model.tandem_bp and not model.portable and {"DUP", "INS"} <= set(groups):
        groups["DUP"] = groups["INS"]
    return groups


def _fit_corrections(assays: pl.DataFrame, groups: Mapping[str, int]) -> dict[str, Correction]:
    log_odds = logit(assays["probability"].to_numpy().clip(PROBABILITY_STEP / 2, 1 - PROBABILITY_STEP / 2))
    own = assays["type"].cast(pl.String).replace_strict(groups).to_numpy()
    signs, weights = np.where(assays["result"], 1, -1), assays["weight"].to_numpy()
    weights = weights / weights.mean()
    spreads = np.array([SHARED_SPREAD, *[OWN_SPREAD] * (max(groups.values()) + 1)])

    def shifts_and_slopes(scaled: Floats) -> tuple[Floats, Floats]:
        parameters = scaled.reshape(spreads.shape) * spreads
        shifts, log_slopes = (parameters[0] + parameters[1:]).T
        return shifts, np.exp(log_slopes)

    def loss(scaled: Floats) -> float:
        shifts, slopes = shifts_and_slopes(scaled)
        return scaled @ scaled / 2 - weights @ log_expit(signs * (shifts[own] + slopes[own] * log_odds))

    shifts, slopes = shifts_and_slopes(minimize(loss, np.zeros(spreads.size), method="L-BFGS-B").x)
    return {kind: Correction(shifts[number], slopes[number]) for kind, number in groups.items()}


def _correct_curve(curve: Calibration, correction: Correction) -> Calibration:
    """Assays say nothing of variants that no caller saw, so those keep their fraction of the true ones."""
    probabilities = correction.of_probability(curve.probabilities).round(5)
    growth = (probabilities @ curve.events) / max(np.dot(curve.probabilities, curve.events), 1)
    return replace(curve, probabilities=probabilities.tolist(), missed=float(curve.missed * growth)).with_threshold()


def _correct_site_trees(trees: BoostedTrees, correction: Correction) -> BoostedTrees:
    """They read a probability and give one, so both their thresholds and their leaves move."""
    reads = np.equal(trees.feature, trees.features.index("log_odds"))
    per_tree = replace(correction, shift=correction.shift / len(trees.leaves))
    return replace(
        trees,
        threshold=np.where(reads, correction.of_log_odds(trees.threshold), trees.threshold).tolist(),
        leaves=[per_tree.of_log_odds(values).round(6).tolist() for values in trees.leaves],
    )
