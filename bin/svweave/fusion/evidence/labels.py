"""What the truth says of each call."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from svweave.core.calls import Sample
from svweave.core.matching import EXACT_BP, assessed, in_assessed_region, truth_pairs

# Assemblies show a tandem duplication as an insertion, but collapse the longer ones.
MAX_TANDEM_BP = 5000
# Truth without duplications is taken to hold them as insertions when this fraction of short PASS ones match one.
MIN_TANDEM_FRACTION = 0.05


@dataclass(frozen=True)
class Labels:
    assessed: NDArray[np.bool_]
    real: NDArray[np.bool_]
    exact: NDArray[np.bool_]  # Real, with the same type and nearly the same breakpoints.


def label(table: pl.DataFrame, sample: Sample, tandem: bool) -> Labels:
    """With `tandem`, short duplications are assessed against the truth's insertions."""
    assert sample.truth is not None
    pairs = truth_pairs(table, sample.truth)
    same_type = (table["type"][pairs.first] == sample.truth["type"][pairs.second]).to_numpy()
    real, exact = np.zeros((2, len(table)), bool)
    real[pairs.first] = True
    exact[pairs.first[same_type & (pairs.distance <= EXACT_BP)]] = True
    judged = assessed(table, sample)
    if tandem and "INS" in sample.truth["type"]:
        judged |= _is_short_duplication(table) & in_assessed_region(table, sample)
    return Labels(judged, real, exact)


def holds_tandem_as_insertion(samples: Sequence[Sample], mixed: bool) -> bool:
    """With `mixed`, it is enough that the samples whose truth has no duplications do."""
    without = [sample for sample in samples if sample.truth is not None and "DUP" not in sample.truth["type"]]
    if not without or (len(without) < len(samples) and not mixed):
        return False
    matched = []
    for sample in without:
        short = sample.calls.filter(_is_short_duplication(sample.calls) & sample.calls["passed"].to_numpy())
        labels = label(short, sample, tandem=True)
        matched.append(labels.real[labels.assessed])
    pooled = np.concatenate(matched)
    return bool(len(pooled) and pooled.mean() >= MIN_TANDEM_FRACTION)


def _is_short_duplication(table: pl.DataFrame) -> NDArray[np.bool_]:
    return ((table["type"] == "DUP") & (table["size"] <= MAX_TANDEM_BP)).fill_null(False).to_numpy()
