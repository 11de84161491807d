"""The second stage of training: score each call among the other callers' calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.forest import Forest
from svweave.fusion.evidence.boosting import Capacity, train_forest
from svweave.fusion.evidence.call_training import Folded, Lesson, train_folded
from svweave.fusion.evidence.event_features import EVENT_FEATURES, TELLING_VALUES, View, feature_trends, slot_sizes
from svweave.fusion.evidence.features import generic_features, own_features
from svweave.fusion.evidence.model import CallerModel, EventScorer
from svweave.fusion.evidence.scoring import Candidates, find_candidates
from svweave.fusion.evidence.size_memory import remember_sizes, size_keys

REAL = Capacity(trees=128, leaves=32, learning_rate=0.12)
EXACT = Capacity(trees=60, leaves=16, learning_rate=0.25, bins=63)
MIN_TRUE_CALLS = 5  # Of a type, to score it.
# Training also sees the samples this many times in all with callers removed or disguised as unknown. Each such view
# covers a random part of the genome, so that together they hold about this many calls.
ALTERED_VIEWS, ALTERED_CALLS = 40, 200_000
PORTABLE_ALTERED_VIEWS, PORTABLE_ALTERED_CALLS = 400, 2_000_000
BLOCK_BP = 20_000


@dataclass(frozen=True)
class Exercise:
    """One view of a training sample, in which no score comes from a forest that trained on the call."""

    lesson: Lesson
    view: View
    candidates: Candidates
    altered: bool
    included: np.ndarray  # For each call.


def make_exercises(
    lesson: Lesson,
    own: Sequence[tuple[CallerModel, Folded[Forest]]],
    strangers: Mapping[str, Forest],
    lesson_count: int,
    portable: bool,
    random: np.random.Generator,
) -> list[Exercise]:
    scene, names = lesson.scene, [part.name for part, _ in own]
    callers = scene.sample.callers
    slots = np.array([names.index(caller) for caller in callers])
    known_scores = np.empty(len(scene.rows), np.float32)
    telling = np.empty((TELLING_VALUES, len(scene.rows)), np.float32)
    for caller, slot in zip(callers, slots, strict=True):
        (part, forests), block = own[slot], scene.block(caller)
        features = own_features(scene, caller, part.fields)
        known_scores[block] = forests.predict_held_out(features, lesson.call_folds[block])
        telling[:, block] = part.telling_values(features)
    whole, everything = (
        View(np.ones(len(callers), bool), slots, len(names), known_scores, telling),
        np.ones(len(scene.rows), bool),
    )
    exercises = [Exercise(lesson, whole, find_candidates(scene, whole), False, everything)]
    views, calls = (PORTABLE_ALTERED_VIEWS, PORTABLE_ALTERED_CALLS) if portable else (ALTERED_VIEWS, ALTERED_CALLS)
    _, blocks = np.unique(scene.spans.starts // BLOCK_BP, return_inverse=True)
    sizes = np.arange(1, len(callers) + 1)
    for _ in range(max(views // lesson_count, 1)):
        # Small groups of callers differ most from each other, so they come up most.
        running = random.permutation(len(callers)) < random.choice(sizes, p=(odds := 1 / sizes.clip(3)) / odds.sum())
        included = (random.random(len(blocks)) < calls / views / max(len(blocks), 1))[blocks]
        disguised = running & (random.random(len(callers)) < random.choice([0, 0.25, 0.5, 1], p=[0.3, 0.3, 0.3, 0.1]))
        scores = known_scores.copy()
        for index in np.flatnonzero(disguised):
            caller = callers[index]
            scores[scene.block(caller)] = strangers[caller].predict(generic_features(scene, caller, running))
        view = View(running, np.where(disguised, -1, slots), len(names), scores, telling)
        exercises.append(Exercise(lesson, view, find_candidates(scene, view, included), True, included))
    return exercises


def train_type(
    kind: str, exercises: Sequence[Exercise], portable: bool, seed: int
) -> tuple[Folded[EventScorer], Forest] | None:
    """What scores a type's calls, and the forest for their ends. None if too few are true."""
    columns = []
    for exercise in exercises:
        candidates, labels = exercise.candidates, exercise.lesson.labels
        kept = (candidates.types == SIZED_TYPES.index(kind)) & labels.assessed[candidates.calls]
        of_calls = (row[candidates.calls[kept]] for row in (labels.real, labels.exact, exercise.lesson.event_folds))
        columns.append((candidates.features[:, kept], np.full(kept.sum(), exercise.altered), *of_calls))
    features, altered, real, exact, folds = (np.concatenate(values, axis=-1) for values in zip(*columns, strict=True))
    if real[~altered].sum() < MIN_TRUE_CALLS:
        return None
    weights, trends = np.where(altered, 0.5, 1), feature_trends(exercises[0].view.slot_count)

    def train(kept: np.ndarray) -> EventScorer:
        forest = train_forest(features[:, kept], real[kept], REAL, seed, trends, weights[kept])
        if portable:
            return EventScorer(forest)
        kept = kept & ~altered
        seen = features[:, kept]
        shares = 1 / (1 + seen[list(EVENT_FEATURES).index("supporters")])
        memory = remember_sizes(size_keys(slot_sizes(seen)), forest.predict(seen), real[kept], shares)
        return EventScorer(forest, memory)

    return train_folded(train, folds), train_forest(features[:, real], exact[real], EXACT, seed, None, weights[real])
