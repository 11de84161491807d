"""What the second forests see: each call among the other callers' calls, and the region around it.

Matrices have a row for each feature and a column for each call. No feature is a position.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from svweave.core.kernels.forest import Floats
from svweave.core.kernels.intervals import Ints, covered_bases
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.matching import DEL, DUP, EXACT_BP, MATCH_OVERLAP, Pairs
from svweave.fusion.evidence.features import MISSING, Scene, agreement, crowd, windows

NO_SCORE = -20.0
SIZE_CLASSES_BP = (100, 250, 1000, 10_000)
REGIONS_BP = (30_000, 1_000_000)
DUPLICATION_REACH_BP = 2000
TELLING_VALUES = 3

EVENT_FEATURES = {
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
    "imprecise_agrees": 0,
}
SLOT_FEATURES = {"overlap": 0, "score": 1}  # For each caller that the model knows.
REGION_FEATURES = {"near_score": 0, "far_score": 0, "duplications": 0}
END_FEATURES = {"same_starts": 0, "same_ends": 0, "size_gap": 0}
DETAILS_PER_SLOT = 1 + TELLING_VALUES  # The size first.


def feature_trends(slot_count: int) -> list[int]:
    """For each row of `event_features`."""
    slots = list(SLOT_FEATURES.values()) * slot_count
    others = [*REGION_FEATURES.values(), *END_FEATURES.values(), *[0] * DETAILS_PER_SLOT * slot_count]
    return [*EVENT_FEATURES.values(), *slots, *others]


def slot_sizes(features: Floats) -> Floats:
    """For each of the model's callers, the size of its most similar call, or MISSING."""
    slot_count = (len(features) - len(feature_trends(0))) // (len(SLOT_FEATURES) + DETAILS_PER_SLOT)
    return features[len(features) - DETAILS_PER_SLOT * slot_count :: DETAILS_PER_SLOT]


@dataclass(frozen=True)
class View:
    """How a model sees a sample: which callers ran, and each call's score on its own."""

    running: NDArray[np.bool_]  # For each of the sample's callers.
    slots: Ints  # For each of the sample's callers, its index among the model's callers, or -1 if unknown.
    slot_count: int
    scores: Floats  # Log-odds.
    telling: Floats  # TELLING_VALUES rows: what each call's own forest leans on most.

    def pairs(self, scene: Scene) -> Pairs:
        if self.running.all():
            return scene.pairs
        return scene.pairs.where(
            self.running[scene.callers[scene.pairs.first]] & self.running[scene.callers[scene.pairs.second]]
        )

    def pairs_across_callers(self, scene: Scene) -> Pairs:
        """Each pair both ways round."""
        pairs = self.pairs(scene)
        pairs = pairs.where(scene.callers[pairs.first] != scene.callers[pairs.second])
        calls, others = np.r_[pairs.first, pairs.second], np.r_[pairs.second, pairs.first]
        return Pairs(calls, others, np.tile(pairs.overlap, 2), np.tile(pairs.distance, 2))


def event_features(scene: Scene, view: View, chosen: Ints) -> Floats:
    """EVENT_FEATURES; each known caller's SLOT_FEATURES; REGION_FEATURES; END_FEATURES; each one's details."""
    partner, overlap, distance = _best_partners(scene, view, chosen)
    found, supports = partner >= 0, overlap >= MATCH_OVERLAP
    scores = np.where(found, view.scores[partner], np.float32(NO_SCORE))
    supporting_scores = np.where(supports, scores, np.float32(NO_SCORE))
    unknown = (view.slots < 0) & view.running
    own, count = scene.callers[chosen], supports.sum(axis=0)
    chances = expit(view.scores)
    expected = np.where(count > 0, 0, agreement(scene, view.running, chances, SIZE_CLASSES_BP)[chosen])
    present = view.running[scene.callers]
    columns = [
        scene.basics[1, chosen],
        view.scores[chosen],
        scene.passed[chosen],
        scene.precise[chosen],
        view.slots[own] >= 0,
        np.full(len(chosen), view.running.sum()),
        expected,
        view.scores[chosen] + np.log(1.05 - expected),
        count,
        (supports & scene.passed[partner]).sum(axis=0),
        (supports & (distance <= EXACT_BP)).sum(axis=0),
        supports[unknown].sum(axis=0),
        supporting_scores.max(axis=0),
        expit(supporting_scores).sum(axis=0),
        overlap.max(axis=0),
        np.where(count > 0, (distance * supports).sum(axis=0) / np.maximum(count, 1), -1),
        crowd(scene.spans.starts, scene.spans.ends, chosen, present) / view.running.sum(),
        *_depth_cover(scene, chosen, present),
        (supports & ~scene.precise[partner]).sum(axis=0),
    ]
    around = [*_region(scene, view, chosen, present, chances), *_ends(scene, chosen, partner, supports)]
    # A call stands in its own caller's slot, and a caller that did not run differs from one that saw nothing.
    itself = own, np.arange(len(chosen))
    partner[itself], overlap[itself], scores[itself] = chosen, 2, view.scores[chosen]
    slots = np.empty((view.slot_count, len(SLOT_FEATURES), len(chosen)), np.float32)
    slots[:, 0], slots[:, 1] = -1, NO_SCORE
    known = view.running & ~unknown
    slots[view.slots[known], 0], slots[view.slots[known], 1] = overlap[known], scores[known]
    details = _details(scene, view, partner, known)
    return np.vstack([np.array(columns, np.float32), *slots, np.array(around, np.float32), *details])


def _details(scene: Scene, view: View, partner: Ints, known: NDArray[np.bool_]) -> Floats:
    """A score hides what a field means beside another caller's call, so the most telling fields come along."""
    values = np.full((DETAILS_PER_SLOT, len(scene.rows) + 1), MISSING, np.float32)  # The last column is for no call.
    values[0, :-1], values[1:, :-1] = scene.basics[1], view.telling
    details = np.full((view.slot_count, DETAILS_PER_SLOT, partner.shape[1]), MISSING, np.float32)
    for caller in np.flatnonzero(known):
        details[view.slots[caller]] = values.take(partner[caller], axis=1)
    return details


def _region(
    scene: Scene, view: View, chosen: Ints, present: NDArray[np.bool_], chances: np.ndarray
) -> list[np.ndarray]:
    """REGION_FEATURES. Where most calls are poor, as near centromeres, a good-looking one is less often real.

    The number of calls there is left out: it tells the samples apart, and so teaches whose truth is less complete.
    """
    spans = scene.spans
    order = np.flatnonzero(present)[np.argsort(spans.starts[present], kind="stable")]
    points, sums = spans.starts[order], np.r_[0, np.cumsum(chances[order])]
    regions = (windows(points, spans.starts[chosen], reach) for reach in REGIONS_BP)
    means = [(sums[high] - sums[low]) / (high - low) for low, high in regions]
    duplications = crowd(spans.starts, spans.ends, chosen, present & (spans.types == DUP), DUPLICATION_REACH_BP)
    return [*means, duplications / view.running.sum()]


def _ends(scene: Scene, chosen: Ints, partner: Ints, supports: NDArray[np.bool_]) -> list[np.ndarray]:
    """END_FEATURES: how many supporters share each end, and how much larger their calls are."""
    spans = scene.spans
    same = (supports & (np.abs(side[partner] - side[chosen]) <= EXACT_BP) for side in (spans.starts, spans.ends))
    gaps = ((spans.sizes[partner] - spans.sizes[chosen]) * supports).sum(axis=0)
    return [*(side.sum(axis=0) for side in same), gaps / np.maximum(spans.sizes[chosen] * supports.sum(axis=0), 1)]


def _best_partners(scene: Scene, view: View, chosen: Ints) -> tuple[Ints, Floats, Floats]:
    """For each other caller and chosen call: that caller's most similar call (or -1), its overlap and distance."""
    column = np.full(len(scene.rows), -1)
    column[chosen] = np.arange(len(chosen))
    pairs = view.pairs_across_callers(scene)
    calls, others, overlaps, distances = pairs.first, pairs.second, pairs.overlap, pairs.distance
    order = np.flatnonzero(column[calls] >= 0)
    order = order[best_of_groups(scene.callers[others[order]] * len(chosen) + column[calls[order]], overlaps[order])]
    shape, cells = (len(view.running), len(chosen)), (scene.callers[others[order]], column[calls[order]])
    partner, overlap, distance = np.full(shape, -1), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    partner[cells], overlap[cells], distance[cells] = others[order], overlaps[order], distances[order]
    return partner, overlap, distance


def _depth_cover(scene: Scene, chosen: Ints, present: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The share of each call under depth calls of its own direction, and of the other; -1 with no depth caller.

    Depth callers cut one event in pieces and run neighbours together, so overlap call by call misses their support.
    """
    spans, depth = scene.spans, scene.by_depth & present & scene.passed
    if not depth.any():
        return np.full(len(chosen), -1, np.float32), np.full(len(chosen), -1, np.float32)
    ends = spans.ends[chosen]
    starts = np.minimum(spans.starts[chosen], ends - 1)
    lost, gained = (
        covered_bases(starts, ends, spans.starts[calls], spans.ends[calls]) / (ends - starts)
        for calls in (depth & (spans.types == DEL), depth & (spans.types == DUP))
    )
    is_loss = spans.types[chosen] == DEL
    return np.where(is_loss, lost, gained).astype(np.float32), np.where(is_loss, gained, lost).astype(np.float32)
