"""The two kinds of model behind one `fit` and one `fuse`."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Literal

import numpy as np

from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.core.matching import assessed, truth_pairs
from svweave.fusion import fusorsv
from svweave.fusion.catalog import CATALOG, without_catalog
from svweave.fusion.evidence import discovery, novelty
from svweave.fusion.evidence.model import EvidenceModel
from svweave.fusion.steps import fuse_with
from svweave.fusion.table import Fusion

Model = EvidenceModel | fusorsv.FusorsvModel
MODEL_TYPES: dict[str, type[Model]] = {"evidence": EvidenceModel, "fusorsv": fusorsv.FusorsvModel}
# Below this fraction, both of true variants found and of calls found true, the truth is not this sample's.
MIN_AGREEMENT = 0.1


def method_of(model: Model) -> str:
    return next(name for name, kind in MODEL_TYPES.items() if isinstance(model, kind))


def fit(
    samples: Iterable[Sample],
    method: str = "evidence",
    *,
    seed: int = 0,
    known_sites: bool = False,
    portable: bool = False,
    weights: Mapping[str, float] | None = None,
    workers: int = 1,
) -> Model:
    """Learn from the samples that have truth, loaded with `fields_to_fit`."""
    training = _with_truth(samples)
    if method == "fusorsv":
        if known_sites or portable:
            raise InputError("--known-sites and --portable are for --method evidence. Drop them, or change the method.")
        return fusorsv.fit(training, weights)
    if method != "evidence":
        raise InputError(f"There is no method '{method}'. Choose {' or '.join(MODEL_TYPES)}.")
    if weights:
        raise InputError("--weight is for --method fusorsv. Drop it, or change the method.")
    from svweave.fusion.evidence.training import fit  # LightGBM is slow to import, and only training needs it.

    return fit(training, seed=seed, keep_sites=known_sites, portable=portable, workers=workers)


def _with_truth(samples: Iterable[Sample]) -> Iterator[Sample]:
    found = False
    for sample in samples:
        if sample.truth is not None:
            found = True
            yield _checked(without_catalog(sample))
    if not found:
        raise InputError("No sample has truth. Add a row with the caller `truth` for each training sample.")


def _checked(sample: Sample) -> Sample:
    assert sample.truth is not None
    pairs = truth_pairs(sample.calls, sample.truth)
    found, confirmed = len(np.unique(pairs.second)), len(np.unique(pairs.first))
    judged = int(assessed(sample.calls, sample).sum())
    if len(sample.truth) and judged and max(found / len(sample.truth), confirmed / judged) < MIN_AGREEMENT:
        raise InputError(
            f"Sample '{sample.name}': its calls and its truth hardly agree ({found:,} of {len(sample.truth):,} true "
            "variants were called). Check that the truth is this sample's, on the same genome build."
        )
    return sample


def fuse(sample: Sample, model: Model) -> Fusion:
    """Fuse a sample loaded with `fields_to_fuse`, or with all fields."""
    if isinstance(model, EvidenceModel):
        return fuse_with(partial(discovery.fuse, model=model), sample, portable=model.portable)
    return fuse_with(partial(fusorsv.fuse, model=model), sample, portable=False)


def with_thresholds(model: Model, min_precision: float | None, min_recall: float | None) -> Model:
    if min_precision is None and min_recall is None:
        return model
    if min_precision is not None and min_recall is not None:
        raise InputError("--min-precision and --min-recall each set the threshold. Give one of them.")
    if not isinstance(model, EvidenceModel):
        raise InputError("--min-precision and --min-recall need probabilities. Fit a model with --method evidence.")
    return model.with_thresholds(min_precision, min_recall)


def fields_to_fit(method: str) -> Literal["all"] | None:
    return "all" if method == "evidence" else None


def fields_to_fuse(model: Model, callers: Iterable[str]) -> dict[str, list[str]] | None:
    return discovery.wanted_fields(model, callers) if isinstance(model, EvidenceModel) else None


def unknown_callers(sample: Sample, model: Model) -> list[str]:
    """Those that count only as generic evidence. A FusorSV model refuses them instead."""
    if not isinstance(model, EvidenceModel):
        return []
    return sorted(set(sample.callers) - {CATALOG} - set(discovery.recognised_callers(sample, model)))


def missing_fields(sample: Sample, model: Model) -> dict[str, list[str]]:
    """For each known caller that lacks some, the INFO and FORMAT keys that the model would have used."""
    return novelty.missing_fields(sample, model) if isinstance(model, EvidenceModel) else {}


def unlike_training(sample: Sample, model: Model) -> str | None:
    """A sentence for the user if the sample is plainly unlike the model's training data."""
    return novelty.unlike_training(sample, model) if isinstance(model, EvidenceModel) else None
