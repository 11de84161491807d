"""Features of each call among the other callers' calls, which the second stage scores.

As in the first stage, features have names whose meaning never changes, and only those that a model uses are computed.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from svweave.core.kernels.intervals import Ints, covered_bases
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.kernels.trees import Floats
from svweave.core.matching import DEL, DUP, EXACT_BP, MATCH_OVERLAP, Pairs
from svweave.fusion.evidence.agreement import SIZE_CLASSES_BP, Agreement
from svweave.fusion.evidence.features import (
    CROWD_BP,
    MISSING,
    CallFeatures,
    SampleFeatures,
    crowd,
    is_call_feature,
    windows,
)

NO_SCORE = -20.0
DUPLICATION_REACH_BP = 2000
DOUBT_SLOPE = 2.0
MAX_SPLIT_ONLY_BP = 250  # Callers that use only read pairs miss most deletions up to this size.
MAX_RESOLVED_ONLY_BP = 500  # They miss many up to this one, which takes in the deletions of an Alu.
MIN_SOUND_AGREEMENT = 0.35  # The fraction of a caller's calls that others confirm, where they could.
MIN_LONG_CONFIRMED = 0.5
MIN_SILENT_CALLERS = 1.25  # One is not enough: of two callers, each seems as sensitive as the other.
FULL_REACH = 1 / 3  # A caller with this fraction of the best caller's calls in a class sees that class.


@dataclass(frozen=True)
class ScoredCalls:
    """A sample after the first stage."""

    calls: SampleFeatures
    scores: Floats  # Log-odds.
    known: Mapping[str, CallFeatures]  # The callers that have a model of their own, by that model's name.

    @cached_property
    def probabilities(self) -> np.ndarray:
        return expit(self.scores)


class EventFeatures(dict[str, Floats]):
    """Columns for the `chosen` calls, computed on first use.

    A name is in EVENT_FEATURES, or is `CALLER/FEATURE` for a feature of that caller's most similar call: its `overlap`,
    its `score`, or any feature of the first stage.
    """

    def __init__(self, scored: ScoredCalls, chosen: Ints) -> None:
        self.scored, self.calls, self.spans, self.chosen = scored, scored.calls, scored.calls.spans, chosen
        self.caller_count = len(self.calls.sample.callers)

    def __missing__(self, name: str) -> Floats:
        values = EVENT_FEATURES[name](self) if name in EVENT_FEATURES else self._of_partner(*name.split("/", 1))
        self[name] = np.asarray(values, np.float32)
        return self[name]

    @cached_property
    def partners(self) -> Pairs:
        """Each chosen call (`first`, as an index in `chosen`) with each other caller's most similar call (`second`)."""
        column = np.full(len(self.calls.rows), -1)
        column[self.chosen] = np.arange(len(self.chosen))
        pairs = self.calls.pairs_across_callers
        kept = np.flatnonzero(column[pairs.first] >= 0)
        cells = self.calls.callers[pairs.second[kept]] * len(self.chosen) + column[pairs.first[kept]]
        kept = kept[best_of_groups(np.unique(cells, return_inverse=True)[1], pairs.overlap[kept])]
        return Pairs(column[pairs.first[kept]], pairs.second[kept], pairs.overlap[kept], pairs.distance[kept])

    @cached_property
    def support(self) -> Pairs:
        """The partners that match."""
        return self.partners.where(self.partners.overlap.astype(np.float32) >= MATCH_OVERLAP)

    @cached_property
    def known(self) -> np.ndarray:
        """For every call, whether its caller has a model of its own."""
        known = np.zeros(len(self.calls.rows), bool)
        for own in self.scored.known.values():
            known[own.block] = True
        return known

    @cached_property
    def breakpoints(self) -> tuple[Ints, Ints]:
        return self.spans.starts[self.chosen], self.spans.ends[self.chosen]

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement(self.calls, self.scored.probabilities)

    @cached_property
    def credible(self) -> Ints:
        """The calls of credible callers, by position."""
        return self.calls.by_position[self.agreement.credible[self.calls.callers[self.calls.by_position]]]

    def of_class(self, values: np.ndarray) -> np.ndarray:
        """For each chosen call, the value for its caller and class, and for its FILTER if `values` are split by it."""
        return np.broadcast_to(values, self.agreement.with_support.shape).ravel()[self.agreement.cells[self.chosen]]

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """For each chosen call, the sum of a value of each pair in `support`."""
        return np.bincount(self.support.first, values, len(self.chosen))

    def highest(self, pairs: Pairs, values: np.ndarray, lowest: float) -> np.ndarray:
        highest = np.full(len(self.chosen), lowest, values.dtype)
        np.maximum.at(highest, pairs.first, values)
        return highest

    def gaps(self, values: Ints) -> Ints:
        """For each pair in `support`, the supporter's value less the chosen call's."""
        return values[self.support.second] - values[self.chosen][self.support.first]

    def _of_partner(self, caller: str, name: str) -> Floats:
        """A call is its own caller's partner, with overlap 2. A caller that did not run has overlap -1."""
        own = self.scored.known.get(caller)
        absent = {"overlap": -1 if own is None else 0, "score": NO_SCORE}.get(name, MISSING)
        values = np.full(len(self.chosen), absent, np.float32)
        if own is not None:
            low, high = own.block.start, own.block.stop
            itself = slice(*np.searchsorted(self.chosen, [low, high]))
            pairs = np.flatnonzero((low <= self.partners.second) & (self.partners.second < high))
            columns, partners = self.partners.first[pairs], self.partners.second[pairs]
            if name == "overlap":
                values[columns], values[itself] = self.partners.overlap[pairs], 2
            else:
                source = self.scored.scores[own.block] if name == "score" else own[name]
                values[columns], values[itself] = source[partners - low], source[self.chosen[itself] - low]
        return values


def _expected_support(table: EventFeatures) -> Floats:
    """For a call with no support, how often the true calls of its kind have some."""
    fractions = table.calls.confirmed_fraction(table.scored.probabilities, SIZE_CLASSES_BP)
    return np.where(table["supporters"] > 0, 0, fractions[table.chosen])


def _summed_support(table: EventFeatures) -> np.ndarray:
    silent = table.caller_count - table["supporters"]
    return table.total(table.scored.probabilities[table.support.second]) + silent * expit(np.array(NO_SCORE))


def _mean_distance(table: EventFeatures) -> np.ndarray:
    return np.where(table["supporters"] > 0, table.total(table.support.distance) / table["supporters"].clip(1), -1)


def _region_score(table: EventFeatures, order: Ints, reach_bp: int) -> np.ndarray:
    """The mean probability of the nearby calls in `order`. Where most are poor, fewer good ones are true.

    Their number is no feature: it tells the samples apart, and so teaches whose truth is less complete.
    """
    sums = np.r_[0, np.cumsum(table.scored.probabilities[order])]
    low, high = windows(table.spans.starts[order], table.breakpoints[0], reach_bp)
    return (sums[high] - sums[low]) / (high - low).clip(1)


def _other_calls(table: EventFeatures) -> np.ndarray:
    """Calls of other variants that start near the call, for each credible caller."""
    low, high = windows(table.spans.starts[table.credible], table.breakpoints[0], CROWD_BP)
    return (high - low - 1 - table["supporters"]).clip(0) / table.agreement.credible.sum()


def _shortfall(fraction: np.ndarray, usual: float) -> np.ndarray:
    """How far a fraction lies below the usual one, in log-odds."""
    fraction = fraction.clip(0.05, 0.999)
    return DOUBT_SLOPE * np.minimum(np.log(fraction / (1 - fraction) * (1 - usual) / usual), 0)


def _unseen(table: EventFeatures, min_silent: float) -> np.ndarray:
    """Log-odds to take from a deletion that read pairs would show, if several callers are silent on many like it."""
    plain = (table.spans.types[table.chosen] == DEL) & (table["size"] > MAX_SPLIT_ONLY_BP)
    return plain * (table["silent_callers"] - min_silent).clip(0, 1) * _shortfall(table["class_confirmed"], 0.85)


def _is_resolved(table: EventFeatures) -> np.ndarray:
    """Whether a sound caller resolves a short deletion to the base. Callers of read pairs often miss these."""
    short = (table.spans.types[table.chosen] == DEL) & (table["size"] <= MAX_RESOLVED_ONLY_BP)
    return short & (table["precise"] > 0) & (table["caller_agreement"] >= MIN_SOUND_AGREEMENT)


def _doubt_of_silence(table: EventFeatures) -> np.ndarray:
    """Log-odds to take from an unconfirmed deletion, if its class has more of those than true variants can explain."""
    # A resolved call is not exempt if its caller's long deletions, which any caller sees, go unconfirmed too.
    sound = table.agreement.long_deletions_confirmed()[table.calls.callers[table.chosen]] >= MIN_LONG_CONFIRMED
    # One silent caller is enough against imprecise calls, most of which it could confirm and does not.
    rough = (table.spans.types[table.chosen] == DEL) & (table["precise"] == 0)
    flood = rough * (table["silent_reach"] / FULL_REACH).clip(0, 1) * _shortfall(table["class_confirmed"], 0.5)
    exempt = (table["supporters"] > 0) | (_is_resolved(table) & sound)
    return np.where(exempt, 0, np.minimum(_unseen(table, MIN_SILENT_CALLERS), flood))


def _doubt(table: EventFeatures) -> np.ndarray:
    """In models of release 0.2, which also doubt a call when its caller finds few of the others' calls of its class."""
    exempt = (table["supporters"] > 0) | (_is_resolved(table) & (table["known_caller"] == 0))
    return np.where(exempt, 0, np.minimum(_shortfall(table["class_found"], 0.75), _unseen(table, 2)))


def _duplications(table: EventFeatures) -> np.ndarray:
    starts, ends = (side[table.spans.types == DUP] for side in (table.spans.starts, table.spans.ends))
    return crowd(starts, ends, *table.breakpoints, DUPLICATION_REACH_BP) / table.caller_count


def _depth_cover(table: EventFeatures, agreeing: bool) -> np.ndarray:
    """The fraction of each call under depth calls of its own direction, or of the other; -1 with no depth caller.

    Depth callers cut one event in pieces and run neighbours together, so overlap call by call misses their support.
    """
    spans, depth = table.spans, table.calls.by_depth & table.calls.passed
    cover = np.full(len(table.chosen), -1.0)
    for kind in (DEL, DUP) if depth.any() else ():
        rows = np.flatnonzero(((spans.types[table.chosen] == DEL) == (kind == DEL)) == agreeing)
        calls, ends = depth & (spans.types == kind), table.breakpoints[1][rows]
        starts = np.minimum(table.breakpoints[0][rows], ends - 1)
        cover[rows] = covered_bases(starts, ends, spans.starts[calls], spans.ends[calls]) / (ends - starts)
    return cover


def _silent_callers(table: EventFeatures, sensitivity: np.ndarray) -> np.ndarray:
    """The other callers that have no matching call, each counted by its sensitivity to the call's class."""
    classes = table.agreement.classes[table.chosen]
    supporting = table.total(sensitivity[table.calls.callers[table.support.second], classes[table.support.first]])
    return sensitivity.sum(axis=0)[classes] - table.of_class(sensitivity) - supporting


def _junction_overlap(table: EventFeatures) -> np.ndarray:
    """The least overlap of an inversion's two junctions in the call or its supporters. An inverted copy has much."""
    gaps = -table.calls.sample.calls["junction_overlap_bp"].fill_null(int(-MISSING)).to_numpy()[table.calls.rows]
    return -_highest_in_event(table, gaps)


def _highest_in_event(table: EventFeatures, values: np.ndarray) -> np.ndarray:
    """The highest of a value of each call, in the chosen call or its supporters."""
    return np.maximum(values[table.chosen], table.highest(table.support, values[table.support.second], MISSING))


def _most_reads(table: EventFeatures) -> np.ndarray:
    parts = (CallFeatures(table.calls, caller)["relative/reads"] for caller in table.calls.sample.callers)
    return _highest_in_event(table, np.concatenate(list(parts)))


def _whole_calls(table: EventFeatures) -> np.ndarray:
    """How many of the call and its supporters pass, and are more than one junction of an inversion."""
    whole = table.calls.passed & ~table.calls.one_junction
    return whole[table.chosen] + table.total(whole[table.support.second])


def _size_gap(table: EventFeatures) -> np.ndarray:
    """How much larger the supporters' calls are, as a fraction of the call's size."""
    return table.total(table.gaps(table.spans.sizes)) / np.maximum(table.spans.sizes[table.chosen] * table.total(), 1)


EVENT_FEATURES: dict[str, Callable[[EventFeatures], ArrayLike]] = {
    "size": lambda table: table.calls.sizes[table.chosen],
    "score": lambda table: table.scored.scores[table.chosen],
    "passed": lambda table: table.calls.passed[table.chosen],
    "precise": lambda table: table.calls.precise[table.chosen],
    "known_caller": lambda table: table.known[table.chosen],
    "callers_run": lambda table: np.full(len(table.chosen), table.caller_count),
    "expected_support": _expected_support,
    "score_given_support": lambda table: table["score"] + np.log(1.05 - table["expected_support"]),
    "supporters": lambda table: table.total(),
    "passing_supporters": lambda table: table.total(table.calls.passed[table.support.second]),
    "exact_supporters": lambda table: table.total(table.support.distance <= EXACT_BP),
    "unknown_supporters": lambda table: table.total(~table.known[table.support.second]),
    "imprecise_supporters": lambda table: table.total(~table.calls.precise[table.support.second]),
    "best_support": lambda table: table.highest(table.support, table.scored.scores[table.support.second], NO_SCORE),
    "summed_support": _summed_support,
    "best_overlap": lambda table: table.highest(table.partners, table.partners.overlap, 0),
    "mean_distance": _mean_distance,
    "crowd": lambda table: crowd(table.spans.starts, table.spans.ends, *table.breakpoints) / table.caller_count,
    "depth_agrees": lambda table: _depth_cover(table, agreeing=True),
    "depth_disagrees": lambda table: _depth_cover(table, agreeing=False),
    "near_score": lambda table: _region_score(table, table.calls.by_position, 30_000),
    "far_score": lambda table: _region_score(table, table.calls.by_position, 1_000_000),
    "duplications": _duplications,
    "same_starts": lambda table: table.total(np.abs(table.gaps(table.spans.starts)) <= EXACT_BP),
    "same_ends": lambda table: table.total(np.abs(table.gaps(table.spans.ends)) <= EXACT_BP),
    "size_gap": _size_gap,
    "support": lambda table: table.total(table.scored.probabilities[table.support.second]),
    "other_calls": _other_calls,
    "doubt": _doubt,
    "unseen": _doubt_of_silence,
    "credible_near_score": lambda table: _region_score(table, table.credible, 30_000),
    "junction_overlap": _junction_overlap,
    "most_reads": _most_reads,
    "most_copies": lambda table: _highest_in_event(table, table.calls.genotypes.astype(np.int64)),
    "whole_calls": _whole_calls,
    "silent_callers": lambda table: _silent_callers(table, table.agreement.sensitivity()),
    "silent_reach": lambda table: _silent_callers(table, table.agreement.reach()),
    "class_checkable": lambda table: table.of_class(table.agreement.fraction_checkable()),
    "class_confirmed": lambda table: table.of_class(table.agreement.fraction_confirmed()),
    "class_found": lambda table: table.of_class(table.agreement.fraction_found()),
    "class_nearby": lambda table: table.of_class(table.agreement.fraction_nearby()),
    "class_excess": lambda table: table.of_class(table.agreement.excess()),
    "caller_agreement": lambda table: table.agreement.of_callers[table.calls.callers[table.chosen]],
}


def is_event_feature(name: str, callers: Collection[str]) -> bool:
    caller, _, feature = name.partition("/")
    return name in EVENT_FEATURES or (
        caller in callers and (feature in ("overlap", "score") or is_call_feature(feature))
    )
