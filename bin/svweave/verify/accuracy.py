"""Precision, recall and F1 of every call set, with 95% intervals, from a weighted sample of verified calls.

A call set's figures follow from two counts: the true calls inside it, and the true calls outside it.
"""

import numpy as np

from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit
from svweave.verify.candidates import Candidates, Flags, Floats
from svweave.verify.working_model import WorkingModel

MEASURES = ("precision", "recall", "f1")
Z = 1.96
# Log odds fitted to the very results that they are judged by are a little too sure.
LOGIT_SHRINK = 0.95
# The model's variance is steady but too large, and the residuals' is noisy and too small, so they are averaged.
RESIDUAL_WEIGHT, RESIDUAL_RATIO_RANGE = 0.5, (0.25, 4)
_STEPS = np.geomspace(0.02, 30, 30)
SHIFTS = np.r_[-_STEPS[::-1], 0, _STEPS]  # In log odds.


def measures(called: Floats, found: Floats, missed: Floats) -> Floats:
    """A row for each of MEASURES; NaN where one is 0 / 0."""
    with np.errstate(invalid="ignore"):
        return np.array([found / called, found / (found + missed), 2 * found / (called + found + missed)])


def accuracy(
    candidates: Candidates, model: WorkingModel, rows: Ints, results: Flags, weights: Floats
) -> dict[str, Floats]:
    """Each of MEASURES with its `_low` and `_high`, for each call set.

    Each verified call lies in the cell `rows`, and stands for `weights` calls.
    """
    called = candidates.set_sizes
    (found, missed), fewest, most = _true_counts(candidates, model, rows, results, weights)
    values = measures(called, found, missed)

    def bound(other_found: Floats, other_missed: Floats, end: int) -> Floats:
        """The counts' errors are independent, so their effects add in squares (Zou and Donner's MOVER)."""
        both = measures(called, other_found, other_missed)
        each = measures(called, other_found, missed) - values, measures(called, found, other_missed) - values
        margin = np.fmin(np.hypot(*each), np.abs(both - values))
        return np.where(np.isnan(both + values), end, values + (margin if end else -margin))

    ends = {"": values, "_low": bound(fewest[0], most[1], 0), "_high": bound(most[0], fewest[1], 1)}
    return {name + suffix: ends[suffix][index] for index, name in enumerate(MEASURES) for suffix in ends}


def _true_counts(candidates: Candidates, model: WorkingModel, rows: Ints, results: Flags, weights: Floats) -> Floats:
    """The estimate and its two bounds, by inside and outside, by call set.

    Each is the verified true calls, plus the model's count among the unverified, plus its weighted errors.
    """
    sets, fit = candidates.call_sets, model.fit(rows, results)
    expected = expit(fit.logits)
    unverified = candidates.counts.astype(float) - np.bincount(rows, minlength=len(candidates.cells))

    def totals(values: Floats) -> Floats:
        inside = sets.T @ values
        return np.r_[inside, values.sum() - inside]

    members = sets[rows].toarray().T > 0
    members = np.r_[members, ~members]
    unverified_counts = totals(unverified)
    expansion = members * np.maximum(weights - 1, 0)
    expansion *= (unverified_counts / np.maximum(expansion.sum(1), 1e-9))[:, None]
    middle = totals(expected * unverified) + expansion @ (results - expected[rows])

    # Where the draw holds too few or too many of some kind of call, the difference rests on the model alone.
    slopes = expected * (1 - expected)
    inside = ((sets.T * (slopes * unverified)).tocsr() @ model.terms).toarray()
    imbalance = np.r_[inside, (slopes * unverified) @ model.terms - inside]
    imbalance -= (expansion * slopes[rows]) @ model.terms[rows]
    model_margin = Z * np.sqrt(((imbalance @ fit.covariance) * imbalance).sum(1))

    margins = np.hypot(_score_interval(expansion, LOGIT_SHRINK * fit.logits[rows], results), model_margin)
    below, above = np.where(expansion.any(1), margins, np.inf)
    counts = np.clip([middle, middle - below, middle + above], 0, unverified_counts)
    return (members @ results.astype(float) + counts).reshape(3, 2, -1)


def _score_interval(expansion: Floats, logits: Floats, results: Flags) -> Floats:
    """How far below and above its estimate each count may lie.

    Shift all log odds until the results would be surprising, judged by the variance that the shifted odds imply. For
    equal weights and odds this is Wilson's interval, and like it, keeps its width when all results agree.
    """
    shifted = expit(logits[:, None] + SHIFTS)
    squares = expansion * (expansion + 1)
    residual_variances = squares @ (results - expit(logits)) ** 2
    all_gaps, all_variances = expansion @ (shifted - results[:, None]), squares @ (shifted * (1 - shifted)) + 1e-12
    mixed = (expansion @ results > 0) & (expansion @ ~results > 0)  # Else the residuals show no spread.
    margins = []
    for gaps, variances, residual_variance, is_mixed in zip(
        all_gaps, all_variances, residual_variances, mixed, strict=True
    ):
        ratio = np.clip(residual_variance / np.interp(0, gaps, variances), *RESIDUAL_RATIO_RANGE) if is_mixed else 1
        scores = gaps / np.sqrt(variances * (1 + RESIDUAL_WEIGHT * (ratio - 1)))
        margins.append(np.interp([-Z, Z], np.maximum.accumulate(scores), gaps))
    return np.array(margins).T
