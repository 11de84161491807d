"""The steps from scored calls to events, which training and discovery share."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import MAX_NEIGHBOURS, best_of_groups, claim_neighbours, rank_by
from svweave.core.kernels.trees import Floats
from svweave.core.matching import Spans, similar_pairs
from svweave.fusion.evidence.event_features import EventFeatures, ScoredCalls
from svweave.fusion.evidence.features import MAX_DISTANCE_BP, SampleFeatures
from svweave.fusion.evidence.model import Scorer

SAME_EVENT_OVERLAP = 0.4
CONTESTED_LOG_ODDS = -2.5  # Below this, an event simply takes the breakpoints of its best call.
EXACT_WORTH = 2.0  # What having the true breakpoints adds to a true call's worth of 1.


def find_candidates(scored: ScoredCalls, min_hope: float, confirmed_types: Iterable[str] = ()) -> EventFeatures:
    """The calls that go through the second stage. Hope is the best score around one, plus 1 for each overlap.

    A call of the `confirmed_types` needs no hope if another caller confirms it.
    """
    pairs, hope = scored.calls.pairs_across_callers, scored.scores.copy()
    np.maximum.at(hope, pairs.first, scored.scores[pairs.second])
    hope += np.bincount(pairs.first, minlength=len(hope))
    for kind in confirmed_types:
        hope[scored.calls.confirmed & (scored.calls.spans.types == SIZED_TYPES.index(kind))] = np.inf
    return EventFeatures(scored, np.flatnonzero(hope >= min_hope))


def rescore(
    candidates: EventFeatures, scorers: Mapping[str, Scorer], scores: Floats, wanted: np.ndarray | bool = True
) -> Floats:
    """A copy of every call's `scores`, with those of the wanted candidates replaced by their type's scorer."""
    scores, types = scores.copy(), candidates.spans.types[candidates.chosen]
    for kind, scorer in scorers.items():
        rows = np.flatnonzero((types == SIZED_TYPES.index(kind)) & wanted)
        scores[candidates.chosen[rows]] = scorer.predict(candidates, rows)
    return scores


def group_events(calls: SampleFeatures, scores: Floats) -> Ints:
    """For each call, the best-scored call of its event. Ties go to PASS, then to the first caller and position."""
    ranks, pairs = rank_by(-scores, ~calls.passed), calls.pairs.where(calls.pairs.overlap >= SAME_EVENT_OVERLAP)
    leaders = claim_neighbours(ranks, pairs.first, pairs.second)
    if calls.neighbours == MAX_NEIGHBOURS:
        return leaders
    # Few comparisons leave a variant in several groups, so their leaders are grouped again.
    heads, groups = np.unique(leaders, return_inverse=True)
    spans = Spans(**{name: values[heads] for name, values in vars(calls.spans).items()})
    pairs = similar_pairs(spans, SAME_EVENT_OVERLAP, MAX_DISTANCE_BP)
    return heads[claim_neighbours(ranks[heads], pairs.first, pairs.second)][groups]


def breakpoint_worth(
    leaders: Ints, scores: Floats, candidates: EventFeatures, exact: Mapping[str, Scorer]
) -> np.ndarray:
    """For each call, the expected worth of its event if it takes this call's breakpoints."""
    contested = (np.bincount(leaders)[leaders] > 1) & (scores[leaders] > CONTESTED_LOG_ODDS)
    exactness = rescore(candidates, exact, np.zeros_like(scores), contested[candidates.chosen])
    return expit(scores) * (1 + EXACT_WORTH * expit(exactness))


def event_sites(calls: SampleFeatures, events: Ints, best: Ints, scores: Floats, tandem_bp: int) -> pl.DataFrame:
    """Each event as its `best` call gives it. An insertion takes its sequence, or else length, from any of its calls.

    Duplications of up to `tandem_bp` become insertions.
    """
    table = calls.sample.calls.select("chrom", "start", "end", "type", "size", "sequence")[calls.rows]
    is_best = np.bincount(best, minlength=len(events))
    knows = 1000 * table["sequence"].is_not_null().to_numpy() + 500 * (calls.spans.sizes > 0) + 100 * is_best
    donors = table.select(donor_size="size", donor_sequence="sequence")[best_of_groups(events, scores + knows)]
    as_insertion = (pl.col("type") == "INS") | ((pl.col("type") == "DUP") & (pl.col("size") <= tandem_bp))
    return (
        table[best]
        .hstack(donors)
        .select(
            "chrom",
            "start",
            end=pl.when(as_insertion).then("start").otherwise("end"),
            type=pl.when(as_insertion).then(pl.lit("INS", table["type"].dtype)).otherwise("type"),
            size=pl.when(as_insertion).then("donor_size").otherwise("size"),
            sequence=pl.when(as_insertion).then("donor_sequence"),
        )
    )
