"""The steps from scored calls to events, which training and discovery share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.forest import Floats, Forest
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.fusion.evidence.event_features import View, event_features
from svweave.fusion.evidence.features import Scene
from svweave.fusion.evidence.model import EventScorer

# A call is not worth a second look when the best score around it, plus one for each overlapping call, is below this.
HOPELESS_LOG_ODDS = -3.5
SAME_EVENT_OVERLAP = 0.4
CONTESTED_LOG_ODDS = -2.5  # Below this, an event simply takes the ends of its best call.
EXACT_WORTH = 2.0  # What having the true ends adds to a true call's worth of 1.


@dataclass(frozen=True)
class Candidates:
    """The calls of a view that deserve a second look, and their features."""

    calls: Ints
    types: Ints
    features: Floats

    def predict(
        self, forests: Mapping[str, Forest | EventScorer], scores: Floats, wanted: np.ndarray | bool = True
    ) -> Floats:
        """A copy of `scores`, one for each call of the scene, with those of the wanted candidates replaced."""
        scores = scores.copy()
        for kind, forest in forests.items():
            chosen = np.flatnonzero((self.types == SIZED_TYPES.index(kind)) & wanted)
            scores[self.calls[chosen]] = forest.predict(self.features.take(chosen, axis=1))
        return scores


def find_candidates(scene: Scene, view: View, among: np.ndarray | bool = True) -> Candidates:
    pairs = view.pairs_across_callers(scene)
    hope = view.scores.copy()
    np.maximum.at(hope, pairs.first, view.scores[pairs.second])
    hope += np.bincount(pairs.first, minlength=len(hope))
    chosen = np.flatnonzero((hope >= HOPELESS_LOG_ODDS) & view.running[scene.callers] & among)
    return Candidates(chosen, scene.spans.types[chosen], event_features(scene, view, chosen))


def group_events(scene: Scene, view: View, scores: Floats) -> Ints:
    """For each call, the best-scored call of its event. Ties go to PASS, then to the first caller and position."""
    pairs = view.pairs(scene)
    pairs = pairs.where(pairs.overlap >= SAME_EVENT_OVERLAP)
    return claim_neighbours(rank_by(-scores, ~scene.passed), pairs.first, pairs.second)


def worth_of_ends(leaders: Ints, scores: Floats, candidates: Candidates, exact: Mapping[str, Forest]) -> np.ndarray:
    """For each call, the expected worth of its event if it takes this call's ends."""
    contested = (np.bincount(leaders)[leaders] > 1) & (scores[leaders] > CONTESTED_LOG_ODDS)
    exactness = candidates.predict(exact, np.zeros_like(scores), contested[candidates.calls])
    return expit(scores) * (1 + EXACT_WORTH * expit(exactness))
