"""The evidence model, as plain data."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES
from svweave.core.kernels.trees import BoostedTrees, Columns, Floats, Rows
from svweave.fusion.evidence.event_features import is_event_feature
from svweave.fusion.evidence.features import fields_of, is_call_feature
from svweave.fusion.evidence.size_memory import SizeMemory
from svweave.fusion.profile import Profile

# The best F1 can lie at a probability so low that no user would call the result a pass.
MIN_THRESHOLD = 0.15
SITE_FEATURES = {"log_odds": 1, "type": 0, "size": 0, "frequency": 1, "overlap": 1, "distance": -1, "rivals": 0}


@dataclass(frozen=True)
class Scorer:
    """Gives log-odds from named features."""

    trees: BoostedTrees
    sizes: dict[str, SizeMemory] = field(default_factory=dict)  # By the feature that holds the size.
    offset: str | None = None  # A feature in log-odds, to which the trees add.

    @property
    def features(self) -> list[str]:
        return [*self.trees.features, *self.sizes, *filter(None, [self.offset])]

    def predict(self, columns: Columns, rows: Rows = slice(None)) -> Floats:
        adjustments = (memory.recall(columns[name][rows]) for name, memory in self.sizes.items())
        return self.trees.predict(columns, rows) + sum(adjustments) + (columns[self.offset][rows] if self.offset else 0)


@dataclass(frozen=True)
class CallerModel:
    """Scores one caller's calls from the fields that proved useful."""

    name: str
    scorer: Scorer
    usual_reads: float | None = None  # The typical read support of a confirmed call in training.

    def __post_init__(self) -> None:
        if self.usual_reads is not None and not 1e-3 < self.usual_reads < 1e31:
            raise ValueError(f"the read support of {self.name} is out of range")

    @property
    def fields(self) -> list[str]:
        return fields_of(self.scorer.features)


@dataclass(frozen=True)
class Calibration:
    """A rising curve from a score to a probability, measured on events that the trees did not train on."""

    scores: list[float]  # The knots.
    probabilities: list[float]
    events: list[float]  # How many of those events lay nearest each knot.
    missed: float  # True variants that no event matched.
    threshold: float  # The least probability that is accepted.

    def __post_init__(self) -> None:
        if not 1 < len(self.scores) == len(self.probabilities) == len(self.events):
            raise ValueError("a calibration's lists differ in length")
        rises = all(a < b for a, b in pairwise(self.scores)) and all(a <= b for a, b in pairwise(self.probabilities))
        if not (rises and self.probabilities[0] >= 0 and self.probabilities[-1] <= 1 and 0 <= self.threshold <= 1):
            raise ValueError("a calibration is no rising curve of probabilities")
        if min(*self.events, self.missed) < 0:
            raise ValueError("a calibration has a negative count")

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)

    def with_threshold(self, min_precision: float | None = None, min_recall: float | None = None) -> Self:
        """The threshold with the best F1, or the one that just meets a precision, or a recall among the candidates."""
        probabilities, events = np.array(self.probabilities[::-1]), np.array(self.events[::-1])
        accepted, true = np.cumsum(events), np.cumsum(events * probabilities)
        if min_precision is not None:
            reached = np.flatnonzero((true >= min_precision * accepted) & (accepted > 0))
            return replace(self, threshold=float(probabilities[reached[-1]]) if len(reached) else 1.0)
        if min_recall is not None:
            reached = np.flatnonzero(true >= min_recall * true[-1])
            return replace(self, threshold=float(np.r_[probabilities, 0][reached[0] + 1]))
        # With calibrated probabilities, F1 is greatest at a threshold of half that F1.
        best_f1 = np.max(2 * true / np.maximum(accepted + true[-1] + self.missed, 1))
        return replace(self, threshold=max(round(float(best_f1) / 2, 4), MIN_THRESHOLD))


@dataclass(frozen=True)
class TypeModel:
    real: Scorer  # The log-odds that a call, seen among the others, matches a true variant.
    exact: Scorer  # The log-odds that a real call has the variant's type and breakpoints.
    calibration: Calibration


@dataclass(frozen=True)
class KnownSites:
    """The true variants of the training samples. The last six lists describe one site each."""

    trees: BoostedTrees  # From SITE_FEATURES, the log-odds that a sample carries the site near an event.
    contigs: dict[str, int | None]
    contig: list[int]  # Index in `contigs`.
    start: list[int]
    end: list[int]
    type: list[int]  # Index in SIZED_TYPES.
    size: list[int]  # 0 when unknown.
    frequency: list[float]  # The fraction of training samples that carry it.

    def __post_init__(self) -> None:
        if (
            len({len(values) for values in (self.contig, self.start, self.end, self.type, self.size, self.frequency)})
            > 1
        ):
            raise ValueError("the lists of known sites differ in length")
        contig, start, end, kind, size = np.array([self.contig, self.start, self.end, self.type, self.size], float)
        placed = (contig >= 0) & (contig < len(self.contigs)) & (start > 0) & (start <= end) & (end < 2**31)
        sized = (size >= 0) & (size < 2**31) & (end - start == np.where(kind == SIZED_TYPES.index("INS"), 0, size))
        typed = (kind >= 0) & (kind < len(SIZED_TYPES))
        if not (placed & sized & typed).all() or set(self.trees.features) - set(SITE_FEATURES):
            raise ValueError("a known site is out of range")


@dataclass(frozen=True)
class EvidenceModel:
    caller_models: list[CallerModel]
    generic: Scorer  # Scores the calls of any other caller.
    types: dict[str, TypeModel]  # A type that the truth lacked is absent, and its calls are unscored.
    max_sizes_bp: list[int]  # For each of SIZED_TYPES. A larger call is scored as if it had this size.
    tandem_bp: int  # Duplications of up to this size are written as insertions, as the truth had them.
    min_hope: float  # Calls with less keep the score of the first stage.
    portable: bool
    seed: int
    profile: Profile
    known_sites: KnownSites | None = None
    # By type, the threshold for an event that a second caller confirms, where that differs from the calibration's.
    confirmed_thresholds: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(set(self.callers)) < len(self.callers) or len(self.callers) > MAX_CALLERS:
            raise ValueError("a caller is listed twice, or there are too many")
        if len(self.max_sizes_bp) != len(SIZED_TYPES) or not all(
            0 < size < 2**32 for size in (*self.max_sizes_bp, self.tandem_bp + 1)
        ):
            raise ValueError("a size limit is out of range")
        if {*self.types, *self.confirmed_thresholds} - set(SIZED_TYPES):
            raise ValueError("a type is unknown")
        if not all(0 <= threshold <= 1 for threshold in self.confirmed_thresholds.values()):
            raise ValueError("a threshold is out of range")
        first = {name for part in self.caller_models for name in part.scorer.features} | {*self.generic.features}
        second = {name for part in self.types.values() for name in part.real.features + part.exact.features}
        unknown = [name for name in first if not is_call_feature(name)]
        if unknown := unknown + [name for name in second if not is_event_feature(name, self.callers)]:
            raise ValueError(f"this sv-weave has no feature {min(unknown)!r}; a newer one may")

    @property
    def callers(self) -> list[str]:
        return [caller.name for caller in self.caller_models]

    def with_thresholds(self, min_precision: float | None = None, min_recall: float | None = None) -> Self:
        types = {
            kind: replace(part, calibration=part.calibration.with_threshold(min_precision, min_recall))
            for kind, part in self.types.items()
        }
        return self.with_types(types)

    def with_types(self, types: dict[str, TypeModel]) -> Self:
        """With new thresholds, which then hold for confirmed events too."""
        confirmed = {kind: types[kind].calibration.threshold for kind in self.confirmed_thresholds if kind in types}
        return replace(self, types=types, confirmed_thresholds=confirmed)
