"""The second stage of training: score each call among the other callers' calls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from svweave.core.calls import SIZED_TYPES
from svweave.fusion.evidence.boosting import Capacity, concatenate, take, train_trees
from svweave.fusion.evidence.call_training import Folded, TrainingSample, top_features, train_folded
from svweave.fusion.evidence.event_features import EventFeatures, ScoredCalls
from svweave.fusion.evidence.features import CallFeatures, SampleFeatures
from svweave.fusion.evidence.labels import Labels
from svweave.fusion.evidence.model import Scorer
from svweave.fusion.evidence.scoring import find_candidates
from svweave.fusion.evidence.size_memory import remember_sizes

REAL = Capacity(trees=128, leaves=32, learning_rate=0.12)
EXACT = Capacity(trees=60, leaves=16, learning_rate=0.25, bins=63)
MIN_TRUE_CALLS = 5  # Of a type, to score it.
# Training also sees this many copies of its samples with callers removed or disguised as unknown. Each covers a random
# part of the genome, so that together they hold about this many calls.
AUGMENTED_SAMPLES, AUGMENTED_CALLS = 40, 200_000
PORTABLE_AUGMENTED_SAMPLES, PORTABLE_AUGMENTED_CALLS = 400, 2_000_000
BLOCK_BP = 20_000

# Each feature's monotone constraint: more of it can only raise the odds (1), only lower them (-1), or do either.
SUPPORT_FEATURES = {
    "size": 0,
    "score": 1,
    "passed": 1,
    "precise": 0,
    "known_caller": 0,
    "callers_run": 0,
    "expected_support": -1,
    "score_given_support": 1,
    "supporters": 1,
    "passing_supporters": 1,
    "exact_supporters": 1,
    "unknown_supporters": 1,
    "best_support": 1,
    "summed_support": 1,
    "best_overlap": 0,
    "mean_distance": 0,
    "crowd": 0,
    "depth_agrees": 1,
    "depth_disagrees": -1,
    "imprecise_supporters": 0,
}
CONTEXT_FEATURES = ("near_score", "far_score", "duplications", "same_starts", "same_ends", "size_gap")


@dataclass(frozen=True)
class ScoredSample:
    """A training sample, or an augmented copy, in which no score comes from trees that trained on the call."""

    training: TrainingSample
    candidates: EventFeatures
    augmented: bool
    included: np.ndarray  # For each call.


def choose_features(own: Mapping[str, Folded], portable: bool) -> dict[str, int]:
    features = SUPPORT_FEATURES.copy()
    for caller in own:
        features |= {f"{caller}/overlap": 0, f"{caller}/score": 1}
    features |= dict.fromkeys(CONTEXT_FEATURES, 0)
    for caller, folded in own.items():
        # A score hides what a field means beside another caller's call, so the top features come along.
        names = ["size"] if portable else ["size", *top_features(folded.whole.trees)]
        features |= {f"{caller}/{name}": 0 for name in names}
    return features


def score_held_out(
    item: TrainingSample,
    own: Mapping[str, Folded],
    without_caller: Mapping[str, Scorer],
    max_sizes_bp: Sequence[int],
    sample_count: int,
    portable: bool,
    random: np.random.Generator,
) -> Iterator[ScoredSample]:
    """The sample itself, then its augmented copies."""
    calls, sample = item.calls, item.calls.sample
    known = {caller: CallFeatures(calls, caller) for caller in sample.callers}
    scores = np.concatenate(
        [own[name].predict_held_out(part, item.call_folds[part.block]) for name, part in known.items()]
    )
    yield ScoredSample(item, find_candidates(ScoredCalls(calls, scores, known)), False, np.ones(len(scores), bool))
    copies, total = (
        (PORTABLE_AUGMENTED_SAMPLES, PORTABLE_AUGMENTED_CALLS) if portable else (AUGMENTED_SAMPLES, AUGMENTED_CALLS)
    )
    _, blocks = np.unique(calls.spans.starts // BLOCK_BP, return_inverse=True)
    sizes = np.arange(1, len(known) + 1)
    for _ in range(max(copies // sample_count, 1)):
        # Small groups of callers differ most from each other, so they come up most.
        running = random.permutation(len(known)) < random.choice(sizes, p=(odds := 1 / sizes.clip(3)) / odds.sum())
        included = (random.random(len(blocks)) < total / copies / max(len(blocks), 1))[blocks]
        disguised = random.random(len(known)) < random.choice([0, 0.25, 0.5, 1], p=[0.3, 0.3, 0.3, 0.1])
        names, kept = tuple(np.array(sample.callers)[running].tolist()), running[calls.callers]
        subset = SampleFeatures.of(
            replace(sample, callers=names, calls=sample.calls.filter(pl.col("caller").is_in(names))), max_sizes_bp
        )
        parts, subset_scores = {caller: CallFeatures(subset, caller) for caller in names}, scores[kept]
        for caller in np.array(sample.callers)[running & disguised]:
            part = parts.pop(caller)
            subset_scores[part.block] = without_caller[caller].predict(part)
        copy = TrainingSample(
            subset, Labels(**take(vars(item.labels), kept)), item.call_folds[kept], item.event_folds[kept]
        )
        yield ScoredSample(
            copy, find_candidates(ScoredCalls(subset, subset_scores, parts), included[kept]), True, included[kept]
        )


def train_type(
    kind: str, samples: Sequence[ScoredSample], features: Mapping[str, int], portable: bool, seed: int
) -> tuple[Folded, Scorer] | None:
    """What scores a type's calls, and what scores their breakpoints. None if too few are true."""
    parts = []
    for item in samples:
        chosen, labels = item.candidates.chosen, item.training.labels
        part = {name: item.candidates[name] for name in features} | {"augmented": np.full(len(chosen), item.augmented)}
        part |= take({"real": labels.real, "exact": labels.exact, "fold": item.training.event_folds}, chosen)
        parts.append(
            take(part, (item.candidates.spans.types[chosen] == SIZED_TYPES.index(kind)) & labels.assessed[chosen])
        )
    columns = concatenate(parts)
    augmented, real, exact, folds = map(columns.pop, ("augmented", "real", "exact", "fold"))
    if real[~augmented].sum() < MIN_TRUE_CALLS:
        return None
    weights = np.where(augmented, 0.5, 1)

    def train(kept: np.ndarray) -> Scorer:
        trees = train_trees(take(columns, kept), real[kept], REAL, seed, features, weights[kept])
        if portable:
            return Scorer(trees)
        seen = take(columns, kept & ~augmented)
        sizes = {name: values for name, values in seen.items() if name.endswith("/size")}
        # The calls of one event share a weight of 1.
        return Scorer(
            trees, remember_sizes(sizes, trees.predict(seen), real[kept & ~augmented], 1 / (1 + seen["supporters"]))
        )

    return train_folded(train, folds), Scorer(
        train_trees(take(columns, real), exact[real], EXACT, seed, {}, weights[real])
    )
