"""The evidence model, as plain data."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from svweave.core.calls import MAX_CALLERS, SIZED_TYPES
from svweave.core.kernels.forest import Floats, Forest
from svweave.fusion.evidence.event_features import TELLING_VALUES, feature_trends, slot_sizes
from svweave.fusion.evidence.features import CALL_FEATURES, GENERIC_FEATURES, MISSING
from svweave.fusion.evidence.size_memory import SizeMemory, size_keys
from svweave.fusion.profile import Profile

# The best F1 can lie at a probability so low that no user would call the result a pass.
MIN_CUTOFF = 0.2
FIELD_NAME = re.compile(r"(INFO|FORMAT)/[^/]*/[0-9]|(FLAG|FILTER)/.*|FT", re.DOTALL)
SITE_FEATURES = {"log_odds": 1, "type": 0, "size": 0, "frequency": 1, "overlap": 1, "distance": -1, "rivals": 0}


@dataclass(frozen=True)
class CallerModel:
    """Scores one caller's calls from the fields that proved useful."""

    name: str
    fields: list[str]
    forest: Forest
    telling: list[int]  # The features that the second forests see too.
    memory: SizeMemory | None = None  # Of models stored in format 1. A key is four times the size, plus the type.

    def __post_init__(self) -> None:
        if self.forest.width != len(CALL_FEATURES) + 1 + len(self.fields) or len(set(self.fields)) < len(self.fields):
            raise ValueError(f"the forest of {self.name} does not fit its fields")
        if not all(map(FIELD_NAME.fullmatch, self.fields)):
            raise ValueError(f"a field of {self.name} has no valid name")
        if len(self.telling) > TELLING_VALUES or not all(0 <= row < self.forest.width for row in self.telling):
            raise ValueError(f"a telling feature of {self.name} is out of range")

    def predict(self, features: Floats) -> Floats:
        scores = self.forest.predict(features)
        if self.memory:
            kinds, sizes = features[:2, None].astype(np.int64)
            scores += self.memory.recall(4 * sizes + kinds)
        return scores

    def telling_values(self, features: Floats) -> Floats:
        values = np.full((TELLING_VALUES, features.shape[1]), MISSING, np.float32)
        values[: len(self.telling)] = features[self.telling]
        return values


@dataclass(frozen=True)
class EventScorer:
    """Gives the log-odds that a call, seen among the others, matches a true variant."""

    forest: Forest
    memory: SizeMemory | None = None

    def predict(self, features: Floats) -> Floats:
        scores = self.forest.predict(features)
        return scores + self.memory.recall(size_keys(slot_sizes(features))) if self.memory else scores


@dataclass(frozen=True)
class Calibration:
    """A rising curve from a forest's score to a probability, measured on events that the forest did not train on."""

    scores: list[float]  # The knots.
    probabilities: list[float]
    events: list[float]  # How many of those events lay nearest each knot.
    missed: float  # True variants that no event matched.
    cutoff: float  # The least probability that is accepted.

    def __post_init__(self) -> None:
        if not 1 < len(self.scores) == len(self.probabilities) == len(self.events):
            raise ValueError("a calibration's lists differ in length")
        rises = all(a < b for a, b in pairwise(self.scores)) and all(a <= b for a, b in pairwise(self.probabilities))
        if not (rises and self.probabilities[0] >= 0 and self.probabilities[-1] <= 1 and 0 <= self.cutoff <= 1):
            raise ValueError("a calibration is no rising curve of probabilities")
        if min(*self.events, self.missed) < 0:
            raise ValueError("a calibration has a negative count")

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.scores, self.probabilities)

    def with_cutoff(self, min_precision: float | None = None, min_recall: float | None = None) -> Self:
        """The cutoff with the best F1, or the one that just meets a precision, or a recall among the candidates."""
        probabilities, events = np.array(self.probabilities[::-1]), np.array(self.events[::-1])
        accepted, true = np.cumsum(events), np.cumsum(events * probabilities)
        if min_precision is not None:
            reached = np.flatnonzero((true >= min_precision * accepted) & (accepted > 0))
            return replace(self, cutoff=float(probabilities[reached[-1]]) if len(reached) else 1.0)
        if min_recall is not None:
            reached = np.flatnonzero(true >= min_recall * true[-1])
            return replace(self, cutoff=float(np.r_[probabilities, 0][reached[0] + 1]))
        # With calibrated probabilities, F1 is greatest at a cutoff of half that F1.
        best_f1 = np.max(2 * true / np.maximum(accepted + true[-1] + self.missed, 1))
        return replace(self, cutoff=max(round(float(best_f1) / 2, 4), MIN_CUTOFF))


@dataclass(frozen=True)
class TypeModel:
    real: EventScorer
    exact: Forest  # The log-odds that a real call has the variant's type and ends.
    calibration: Calibration


@dataclass(frozen=True)
class KnownSites:
    """The true variants of the training samples. The last six lists describe one site each."""

    forest: Forest  # From SITE_FEATURES, the log-odds that a sample carries the site near an event.
    contigs: dict[str, int | None]
    contig: list[int]  # Index in `contigs`.
    start: list[int]
    end: list[int]
    type: list[int]  # Index in SIZED_TYPES.
    size: list[int]  # 0 when unknown.
    frequency: list[float]  # The share of training samples that carry it.

    def __post_init__(self) -> None:
        if (
            len({len(values) for values in (self.contig, self.start, self.end, self.type, self.size, self.frequency)})
            > 1
        ):
            raise ValueError("the lists of known sites differ in length")
        contig, start, end, kind, size = np.array([self.contig, self.start, self.end, self.type, self.size], float)
        placed = (contig >= 0) & (contig < len(self.contigs)) & (start > 0) & (start <= end) & (end < 2**31)
        sized = (size >= 0) & (size < 2**31) & (end - start == np.where(kind == SIZED_TYPES.index("INS"), 0, size))
        if not (placed & sized & (kind >= 0) & (kind < len(SIZED_TYPES))).all() or self.forest.width != len(
            SITE_FEATURES
        ):
            raise ValueError("a known site is out of range")


@dataclass(frozen=True)
class EvidenceModel:
    caller_models: list[CallerModel]
    generic: Forest  # Scores the calls of any other caller.
    types: dict[str, TypeModel]  # A type that the truth lacked is absent, and its calls are unscored.
    max_sizes_bp: list[int]  # For each of SIZED_TYPES. A larger call is scored as if it had this size.
    tandem_as_insertion: bool  # Write short duplications as insertions, as the truth did.
    portable: bool
    seed: int
    profile: Profile
    known_sites: KnownSites | None = None

    def __post_init__(self) -> None:
        if len(set(self.callers)) < len(self.callers) or len(self.callers) > MAX_CALLERS:
            raise ValueError("a caller is listed twice, or there are too many")
        if len(self.max_sizes_bp) != len(SIZED_TYPES) or not all(0 < size < 2**32 for size in self.max_sizes_bp):
            raise ValueError("a size limit is out of range")
        width = len(feature_trends(len(self.callers)))
        widths = {forest.width for part in self.types.values() for forest in (part.real.forest, part.exact)}
        if set(self.types) - set(SIZED_TYPES) or widths - {width} or self.generic.width != len(GENERIC_FEATURES):
            raise ValueError("a forest does not fit the model's callers")

    @property
    def callers(self) -> list[str]:
        return [caller.name for caller in self.caller_models]

    def with_cutoffs(self, min_precision: float | None = None, min_recall: float | None = None) -> Self:
        types = {
            kind: replace(part, calibration=part.calibration.with_cutoff(min_precision, min_recall))
            for kind, part in self.types.items()
        }
        return replace(self, types=types)
