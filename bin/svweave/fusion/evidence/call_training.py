"""The first stage of training: score each call from its own record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from svweave.core.kernels.forest import Floats, Forest
from svweave.core.kernels.intervals import Ints
from svweave.fusion.evidence.boosting import Capacity, train_forest
from svweave.fusion.evidence.event_features import TELLING_VALUES
from svweave.fusion.evidence.features import (
    CALL_FEATURES,
    COMMON_FIELDS,
    GENERIC_FEATURES,
    MISSING,
    Scene,
    generic_features,
    own_features,
)
from svweave.fusion.evidence.labels import Labels
from svweave.fusion.evidence.model import CallerModel, EventScorer

FOLDS = 3
MAX_FIELDS = 10
MIN_IMPORTANCE = 0.01
SEEN_ANYWAY = [list(CALL_FEATURES).index(name) for name in ("type", "size", "crowd")]  # By the second forests.
MAX_GENERIC_CALLS = 8_000  # From each caller, so that a noisy one does not speak for all.
SURVEY = Capacity(trees=30, leaves=16, learning_rate=0.3, bins=63)
OWN = Capacity(trees=64, leaves=16, learning_rate=0.25)
GENERIC = Capacity(trees=60, leaves=16, learning_rate=0.2, bins=63)


@dataclass(frozen=True)
class Lesson:
    """A training sample."""

    scene: Scene
    labels: Labels
    call_folds: Ints  # For each call, in the first stage.
    event_folds: Ints  # And in the second.


Scorer = TypeVar("Scorer", Forest, EventScorer)


@dataclass(frozen=True)
class Folded(Generic[Scorer]):
    whole: Scorer
    without_fold: list[Scorer]

    def predict_held_out(self, features: Floats, folds: Ints) -> Floats:
        scores = np.empty(len(folds), np.float32)
        for fold, scorer in enumerate(self.without_fold):
            scores[folds == fold] = scorer.predict(features[:, folds == fold])
        return scores


def train_folded(train: Callable[[np.ndarray], Scorer], folds: Ints) -> Folded[Scorer]:
    """`train` takes the rows to learn from."""
    return Folded(train(np.ones(len(folds), bool)), [train(folds != fold) for fold in range(FOLDS)])


def train_caller(
    caller: str, lessons: Sequence[Lesson], portable: bool, seed: int
) -> tuple[CallerModel, Folded[Forest]]:
    lessons = [lesson for lesson in lessons if caller in lesson.scene.sample.callers]
    columns = {name for lesson in lessons for name in lesson.scene.sample.fields[caller].columns}
    names = sorted(columns - {"call", "copy_number", "inverted", *COMMON_FIELDS})
    features, real, folds = _stack((lesson, caller, own_features(lesson.scene, caller, names)) for lesson in lessons)
    fixed = len(CALL_FEATURES) + 1
    positions = np.concatenate([_assessed(lesson, caller, "start") for lesson in lessons])
    sizes = np.concatenate([_assessed(lesson, caller, "size") for lesson in lessons])
    # Of fields that repeat each other, as INFO and FORMAT often do, one is enough.
    distinct = {features[row].tobytes(): row for row in reversed(range(fixed, len(features)))}
    usable = [row for row in sorted(distinct.values()) if _is_evidence(features[row], positions, sizes)]
    survey = train_forest(features[[*range(fixed), *usable]], real, SURVEY, seed)
    gains = _importance(survey)[fixed:]
    rows = sorted(
        usable[index] for index in np.argsort(-gains, kind="stable")[:MAX_FIELDS] if gains[index] > MIN_IMPORTANCE
    )
    features = features[[*range(fixed), *rows]]
    if portable:  # Another version of the caller may lack a field.
        optional = features[len(CALL_FEATURES) :]
        optional[np.random.default_rng(seed).random(optional.shape) < 0.03] = MISSING
    forests = train_folded(lambda kept: train_forest(features[:, kept], real[kept], OWN, seed), folds)
    ranked = np.argsort(-_importance(forests.whole), kind="stable").tolist()
    telling = [] if portable else [row for row in ranked if row not in SEEN_ANYWAY][:TELLING_VALUES]
    return CallerModel(caller, [names[row - fixed] for row in rows], forests.whole, telling), forests


def _importance(forest: Forest) -> np.ndarray:
    """Each feature's share of the splits, those of early trees counting most."""
    weights = 1 / (3 + np.array(forest.tree))
    return np.bincount(np.array(forest.feature, int), weights / weights.sum(), forest.width)


def _assessed(lesson: Lesson, caller: str, column: str) -> Ints:
    block = lesson.scene.block(caller)
    return (
        lesson.scene.sample.calls[column]
        .fill_null(0)
        .to_numpy()[lesson.scene.rows[block]][lesson.labels.assessed[block]]
    )


def _is_evidence(values: Floats, starts: Ints, sizes: Ints) -> bool:
    """False for a field that is constant, repeats the size, or is a position under a name of the caller's own."""
    given = values != MISSING
    if not given.any() or values.min() == values.max() or np.mean(np.abs(np.abs(values) - sizes)[given] <= 1) > 0.98:
        return False
    return bool(np.mean(np.abs(values[given] - starts[given]) < 0.1 * starts[given]) < 0.5)


def train_generic(lessons: Sequence[Lesson], callers: Sequence[str], seed: int) -> tuple[Forest, dict[str, Forest]]:
    """The forest for unknown callers; and for each caller one that never saw it, to show how such scores err."""
    random = np.random.default_rng(seed)
    parts = []
    for index, caller in enumerate(callers):
        own = [lesson for lesson in lessons if caller in lesson.scene.sample.callers]
        features, real, _ = _stack(
            (lesson, caller, generic_features(lesson.scene, caller, np.ones(len(lesson.scene.sample.callers), bool)))
            for lesson in own
        )
        kept = random.permutation(len(real))[:MAX_GENERIC_CALLS]
        parts.append((features[:, kept], real[kept], np.full(len(kept), index)))
    features, real, owners = (np.concatenate(values, axis=-1) for values in zip(*parts, strict=True))
    # Hiding fields at random keeps the forest from knowing a caller by which fields it has.
    names = list(GENERIC_FEATURES)
    for name in (*COMMON_FIELDS, "reads"):
        features[names.index(name), random.random(len(real)) < 0.25] = MISSING
    features[names.index("genotype"), random.random(len(real)) < 0.25] = 1
    trends = list(GENERIC_FEATURES.values())
    whole, *others = (
        train_forest(features[:, owners != index], real[owners != index], GENERIC, seed, trends)
        for index in range(-1, len(callers))
    )
    return whole, dict(zip(callers, others, strict=True))


def _stack(parts: Iterable[tuple[Lesson, str, Floats]]) -> tuple[Floats, np.ndarray, Ints]:
    """Features, labels and folds of the assessed calls of one caller, over several samples."""
    columns = []
    for lesson, caller, features in parts:
        block = lesson.scene.block(caller)
        kept = lesson.labels.assessed[block]
        columns.append((features[:, kept], lesson.labels.real[block][kept], lesson.call_folds[block][kept]))
    features, real, folds = (np.concatenate(values, axis=-1) for values in zip(*columns, strict=True))
    return features, real, folds
