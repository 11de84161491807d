"""The first stage of training: score each call from its own record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.stats import spearmanr

from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.trees import BoostedTrees, Columns, Floats
from svweave.fusion.evidence.boosting import Capacity, concatenate, take, train_trees
from svweave.fusion.evidence.features import FIELD_NAME, MISSING, RELATIVE, CallFeatures, SampleFeatures
from svweave.fusion.evidence.labels import Labels
from svweave.fusion.evidence.model import Scorer

FOLDS = 3
MAX_FIELDS = 10
MIN_IMPORTANCE = 0.01
TOP_FEATURES = 3
HIDDEN_RATE = 0.1  # How often a portable model trains without each key, as other versions of a caller lack some.
MAX_GENERIC_CALLS = 8_000  # From each caller, so that a noisy one does not speak for all.
SURVEY = Capacity(trees=30, leaves=16, learning_rate=0.3, bins=63)
OWN = Capacity(trees=64, leaves=16, learning_rate=0.25)
GENERIC = Capacity(trees=40, leaves=16, learning_rate=0.3, bins=63)

BASIC_FEATURES = ("type", "size", "passed", "genotype", "precise", "one_junction", "crowd")
OPTIONAL_FEATURES = (
    "relative/pairs",
    "relative/splits",
    "relative/reads",
    "depth_ratio",
    "mapping_quality",
    "uncertainty_bp",
)
GENERIC_FEATURES = (*BASIC_FEATURES, *OPTIONAL_FEATURES, "qual_rank", "agreement_or_prior")
GENERIC_CONSTRAINTS = dict.fromkeys(
    ("passed", "precise", "mapping_quality", "relative/reads", "relative/splits", "qual_rank", "agreement_or_prior"), 1
)
GENERIC_CONSTRAINTS |= {"crowd": -1, "uncertainty_bp": -1}


@dataclass(frozen=True)
class TrainingSample:
    calls: SampleFeatures
    labels: Labels
    call_folds: Ints  # For each call, in the first stage.
    event_folds: Ints  # And in the second.
    genome_fraction: float = 1.0


@dataclass(frozen=True)
class Folded:
    whole: Scorer
    without_fold: list[Scorer]

    def predict_held_out(self, columns: Columns, folds: Ints) -> Floats:
        scores = np.empty(len(folds), np.float32)
        for fold, scorer in enumerate(self.without_fold):
            scores[folds == fold] = scorer.predict(columns, np.flatnonzero(folds == fold))
        return scores


def train_folded(train: Callable[[np.ndarray], Scorer], folds: Ints) -> Folded:
    """`train` takes the rows to learn from."""
    return Folded(train(np.ones(len(folds), bool)), [train(folds != fold) for fold in range(FOLDS)])


def train_caller(caller: str, samples: Sequence[TrainingSample], portable: bool, seed: int) -> Folded:
    samples = [item for item in samples if caller in item.calls.sample.callers]
    present = {name for item in samples for name in item.calls.sample.fields[caller].columns}
    fields, fixed = sorted(filter(FIELD_NAME.fullmatch, present)), [*BASIC_FEATURES, "qual"]
    columns, real, folds = _assessed_calls(caller, samples, [*fixed, *fields, "reads"])
    starts, sizes = (np.concatenate([_assessed(item, caller, name) for item in samples]) for name in ("start", "size"))
    # Of fields that repeat each other, as INFO and FORMAT often do, one is enough.
    distinct = {columns[name].tobytes(): name for name in reversed(fields)}
    usable = [name for name in sorted(distinct.values()) if _is_evidence(columns[name], starts, sizes)]
    gains = _importance(train_trees({name: columns[name] for name in (*fixed, *usable)}, real, SURVEY, seed))
    best = [name for name in gains if name in usable and gains[name] > MIN_IMPORTANCE][:MAX_FIELDS]
    optional = ["qual", *sorted(best)]
    if portable:
        optional = [RELATIVE + name if _follows_depth(name, columns) else name for name in optional]
    columns = _assessed_calls(caller, samples, [*BASIC_FEATURES, *optional])[0]
    if portable:
        _hide_keys(columns, [*optional, "genotype"], HIDDEN_RATE, np.random.default_rng(seed))
    return train_folded(lambda kept: Scorer(train_trees(take(columns, kept), real[kept], OWN, seed)), folds)


def usual_reads(caller: str, samples: Sequence[TrainingSample]) -> float:
    own = [CallFeatures(item.calls, caller) for item in samples if caller in item.calls.sample.callers]
    return round(float(np.median([part.typical_reads for part in own])), 2)


def _follows_depth(name: str, columns: Columns) -> bool:
    """Whether a field rises with the read support, or is a count of the sample's other reads."""
    given = (columns[name] != MISSING) & (columns["reads"] != MISSING)
    values, reads = np.abs(columns[name][given]), columns["reads"][given]
    if len(np.unique(values)) < 10 or reads.min() == reads.max():
        return False
    if "/SVLEN/" in name or values.max() <= 1:
        return False
    return (name.startswith("FORMAT/") and np.quantile(values, 0.75) > 5) or spearmanr(values, reads).statistic > 0.5


def _hide_keys(columns: Columns, names: Sequence[str], rate: float, random: np.random.Generator) -> None:
    """Mark random calls' values as missing. The values of one key, such as the three of GL, go together."""
    for _, group in groupby(names, lambda name: name.removeprefix(RELATIVE).rstrip("0123456789")):
        hidden = random.random(len(columns["type"])) < rate
        for name in group:
            columns[name][hidden] = 1 if name == "genotype" else MISSING


def top_features(trees: BoostedTrees) -> list[str]:
    """Those that the trees lean on most, apart from what the second stage sees anyway."""
    return [name for name in _importance(trees) if name not in ("type", "size", "crowd")][:TOP_FEATURES]


def _importance(trees: BoostedTrees) -> dict[str, float]:
    """Each feature's fraction of the splits, highest first. Those of early trees count most."""
    weights = 1 / (3 + np.array(trees.tree))
    fractions = np.bincount(np.array(trees.feature, int), weights / weights.sum(), len(trees.features))
    return dict(sorted(zip(trees.features, fractions, strict=True), key=lambda item: -item[1]))


def _assessed(item: TrainingSample, caller: str, column: str) -> Ints:
    block = item.calls.block(caller)
    return item.calls.sample.calls[column].fill_null(0).to_numpy()[item.calls.rows[block]][item.labels.assessed[block]]


def _is_evidence(values: Floats, starts: Ints, sizes: Ints) -> bool:
    """False for a field that is constant, repeats the size, or is a position under a name of the caller's own."""
    given = values != MISSING
    if not given.any() or values.min() == values.max() or np.mean(np.abs(np.abs(values) - sizes)[given] <= 1) > 0.98:
        return False
    return bool(np.mean(np.abs(values[given] - starts[given]) < 0.1 * starts[given]) < 0.5)


def train_generic(
    samples: Sequence[TrainingSample], callers: Sequence[str], seed: int
) -> tuple[Scorer, dict[str, Scorer]]:
    """The model for unknown callers, and a leave-one-caller-out model for each caller, to show how such scores err."""
    random, parts = np.random.default_rng(seed), []
    for index, caller in enumerate(callers):
        own = [item for item in samples if caller in item.calls.sample.callers]
        columns, real, _ = _assessed_calls(caller, own, [*GENERIC_FEATURES, "few_reads"])
        kept = random.permutation(len(real))[:MAX_GENERIC_CALLS]
        parts.append(take(columns | {"real": real, "caller": np.full(len(real), index)}, kept))
    columns = concatenate(parts)
    real, owners, offsets = map(columns.pop, ("real", "caller", "few_reads"))
    # Hiding fields at random keeps the trees from knowing a caller by which fields it has.
    _hide_keys(columns, [*OPTIONAL_FEATURES, "genotype"], 0.25, random)

    def train(kept: np.ndarray) -> Scorer:
        trees = train_trees(take(columns, kept), real[kept], GENERIC, seed, GENERIC_CONSTRAINTS, offsets=offsets[kept])
        return Scorer(trees, offset="few_reads")

    whole, *others = (train(owners != index) for index in range(-1, len(callers)))
    return whole, dict(zip(callers, others, strict=True))


def _assessed_calls(
    caller: str, samples: Iterable[TrainingSample], names: Sequence[str]
) -> tuple[dict[str, np.ndarray], np.ndarray, Ints]:
    """Features, labels and folds of the assessed calls of one caller, over several samples."""
    parts = []
    for item in samples:
        own = CallFeatures(item.calls, caller)
        known = {"real": item.labels.real[own.block], "fold": item.call_folds[own.block]}
        parts.append(take({name: own[name] for name in names} | known, item.labels.assessed[own.block]))
    columns = concatenate(parts)
    return columns, columns.pop("real"), columns.pop("fold")
