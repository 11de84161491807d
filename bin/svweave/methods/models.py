"""The two kinds of model behind one `fit` and one `fuse`."""

from collections.abc import Iterable

from svweave.calls import Fusion, Sample
from svweave.methods import fusorsv

Model = fusorsv.FusorsvModel
MODEL_TYPES: dict[str, type[Model]] = {"fusorsv": fusorsv.FusorsvModel}


def method_of(model: Model) -> str:
    return next(name for name, kind in MODEL_TYPES.items() if isinstance(model, kind))


def fit(samples: Iterable[Sample], method: str = "evidence", *, seed: int = 0) -> Model:
    return fusorsv.fit(samples)


def fuse(sample: Sample, model: Model) -> Fusion:
    return fusorsv.fuse(sample, model)


def fields_to_fit(method: str) -> None:
    return None


def fields_to_fuse(model: Model, callers: Iterable[str]) -> None:
    return None
