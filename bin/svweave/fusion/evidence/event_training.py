"""The second stage of training: score each call among the other callers' calls."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from svweave.core.calls import SIZED_TYPES
from svweave.fusion.evidence.augmentation import augment
from svweave.fusion.evidence.boosting import Capacity, concatenate, take, train_trees
from svweave.fusion.evidence.call_training import Folded, TrainingSample, top_features, train_folded
from svweave.fusion.evidence.event_features import EventFeatures, ScoredCalls
from svweave.fusion.evidence.features import CallFeatures
from svweave.fusion.evidence.model import Scorer
from svweave.fusion.evidence.scoring import find_candidates
from svweave.fusion.evidence.size_memory import remember_sizes

REAL = Capacity(trees=128, leaves=32, learning_rate=0.12)
PORTABLE_REAL = Capacity(trees=80, leaves=32, learning_rate=0.18, bins=127)
# A genome has a few dozen true inversions, mostly the same ones. Larger trees would learn those, and miss others.
PORTABLE_INVERSIONS = Capacity(trees=48, leaves=10, learning_rate=0.15, bins=31)
EXACT = Capacity(trees=48, leaves=16, learning_rate=0.3, bins=63)
MIN_HOPE = {False: -3.5, True: -2.5}  # By whether the model is portable. See `find_candidates`.
# Truth sets disagree on which inverted junctions are inversions, so a portable model underrates another cohort's.
# This threshold was chosen on cohorts that were left out of training.
CONFIRMED_THRESHOLDS = {False: {}, True: {"INV": 0.05}}
MIN_TRUE_CALLS = 5  # Of a type, to score it.
# Training also sees this many copies of its samples with callers removed or disguised as unknown. Each covers a random
# part of the genome, so that together they hold about this many calls.
AUGMENTED_SAMPLES, AUGMENTED_CALLS = 40, 200_000
PORTABLE_AUGMENTED_SAMPLES, PORTABLE_AUGMENTED_CALLS = 900, 2_000_000

# Each feature's monotone constraint: more of it can only raise the odds (1), only lower them (-1), or do either.
SHARED_FEATURES = {
    **dict.fromkeys(("size", "precise", "known_caller", "best_overlap", "mean_distance", "size_gap"), 0),
    **dict.fromkeys(("imprecise_supporters", "same_starts", "same_ends"), 0),
    **dict.fromkeys(("score", "passed", "best_support", "depth_agrees"), 1),
    **dict.fromkeys(("supporters", "passing_supporters", "exact_supporters", "unknown_supporters"), 1),
    "depth_disagrees": -1,
}
# For samples like those of training, whose callers behave as they did there.
SAME_COHORT_FEATURES = {
    **dict.fromkeys(("callers_run", "crowd", "near_score", "far_score", "duplications"), 0),
    **dict.fromkeys(("score_given_support", "summed_support"), 1),
    "expected_support": -1,
}
# For any sample: the callers' agreement in it says what a lack of support means.
PORTABLE_FEATURES = {
    **dict.fromkeys(("other_calls", "junction_overlap", "credible_near_score", "class_checkable"), 0),
    **dict.fromkeys(("support", "best_overlap", "same_starts", "same_ends"), 1),
    **dict.fromkeys(("class_confirmed", "class_found", "class_nearby", "caller_agreement"), 1),
    **dict.fromkeys(("most_reads", "most_copies", "whole_calls"), 1),
    **dict.fromkeys(("silent_callers", "silent_reach", "class_excess"), -1),
}


@dataclass(frozen=True)
class ScoredSample:
    """A training sample, or an augmented copy, in which no score comes from trees that trained on the call."""

    training: TrainingSample
    candidates: EventFeatures
    augmented: bool


def choose_features(own: Mapping[str, Folded], portable: bool) -> dict[str, int]:
    features = SHARED_FEATURES | {f"{caller}/score": 1 for caller in own}
    if portable:
        return features | PORTABLE_FEATURES | {f"{caller}/overlap": 0 for caller in own}
    features |= SAME_COHORT_FEATURES
    for caller, folded in own.items():
        # A score hides what a field means beside another caller's call, so the top features come along.
        features |= {f"{caller}/{name}": 0 for name in ("overlap", "size", *top_features(folded.whole.trees))}
    return features


def score_held_out(
    samples: Sequence[TrainingSample],
    own: Mapping[str, Folded],
    usual_reads: Mapping[str, float],
    without_caller: Mapping[str, Scorer],
    portable: bool,
    seed: int,
) -> Iterator[ScoredSample]:
    """Each sample, then its augmented copies."""

    def score(item: TrainingSample, disguised: Collection[str], augmented: bool) -> ScoredSample:
        parts = {name: CallFeatures(item.calls, name, usual_reads[name]) for name in item.calls.sample.callers}
        scores = [
            without_caller[name].predict(part)
            if name in disguised
            else own[name].predict_held_out(part, item.call_folds[part.block])
            for name, part in parts.items()
        ]
        known = {name: part for name, part in parts.items() if name not in disguised}
        scored = ScoredCalls(item.calls, np.concatenate(scores), known)
        return ScoredSample(
            item, find_candidates(scored, MIN_HOPE[portable], CONFIRMED_THRESHOLDS[portable]), augmented
        )

    copies, calls = (
        (PORTABLE_AUGMENTED_SAMPLES, PORTABLE_AUGMENTED_CALLS) if portable else (AUGMENTED_SAMPLES, AUGMENTED_CALLS)
    )
    random = np.random.default_rng(seed)
    for item in samples:
        yield score(item, (), False)
        for _ in range(max(copies // len(samples), 1)):
            rate = random.choice([0, 0.25, 0.5, 1], p=[0.3, 0.3, 0.3, 0.1])
            disguised = [name for name in item.calls.sample.callers if random.random() < rate]
            yield score(augment(item, calls / copies, portable, random), disguised, True)


def train_type(
    kind: str, samples: Sequence[ScoredSample], features: Mapping[str, int], portable: bool, seed: int
) -> tuple[Folded, Scorer] | None:
    """What scores a type's calls, and what scores their breakpoints. None if too few are true."""
    parts = []
    for item in samples:
        chosen, labels = item.candidates.chosen, item.training.labels
        part = {name: item.candidates[name] for name in features} | {"augmented": np.full(len(chosen), item.augmented)}
        part["unseen"] = item.candidates["unseen"] if portable else np.zeros(len(chosen))
        part |= take({"real": labels.real, "exact": labels.exact, "fold": item.training.event_folds}, chosen)
        parts.append(
            take(part, (item.candidates.spans.types[chosen] == SIZED_TYPES.index(kind)) & labels.assessed[chosen])
        )
    columns = concatenate(parts)
    augmented, real, exact, folds, unseen = map(columns.pop, ("augmented", "real", "exact", "fold", "unseen"))
    if real[~augmented].sum() < MIN_TRUE_CALLS:
        return None
    weights = np.where(augmented, 0.5, 1)

    def train(kept: np.ndarray) -> Scorer:
        own = take(columns, kept)
        if portable:
            # As an offset, this doubt also holds for kinds of flood that training never showed.
            capacity = PORTABLE_INVERSIONS if kind == "INV" else PORTABLE_REAL
            trees = train_trees(own, real[kept], capacity, seed, features, weights[kept], unseen[kept])
            return Scorer(trees, offset="unseen")
        trees = train_trees(own, real[kept], REAL, seed, features, weights[kept])
        seen = take(columns, kept & ~augmented)
        sizes = {name: values for name, values in seen.items() if name.endswith("/size")}
        # The calls of one event share a weight of 1.
        return Scorer(
            trees, remember_sizes(sizes, trees.predict(seen), real[kept & ~augmented], 1 / (1 + seen["supporters"]))
        )

    return train_folded(train, folds), Scorer(
        train_trees(take(columns, real), exact[real], EXACT, seed, {}, weights[real])
    )
