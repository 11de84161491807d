"""Steps common to every fusion method: list each event's callers, and group translocations."""

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import translocation_pairs
from svweave.core.partitions import rank_in
from svweave.fusion.genotypes import choose_genotypes
from svweave.fusion.table import EVENT_COLUMNS, Fusion

# With no truth to learn from, a call is accepted when this many callers pass it (or all of them, if fewer ran).
UNSCORED_VOTES = 2
# For new evidence about an event that a rule, a vote or FusorSV accepted.
UNSCORED_PRIOR, DEFAULT_THRESHOLD = 0.95, 0.3
MAX_PRIOR = 0.995  # No evidence could move a probability of 1.
SITE_COLUMNS = ("chrom", "start", "end", "type", "mate_chrom", "mate_pos", "strands")


def describe(sites: pl.DataFrame, members: pl.DataFrame, sample: Sample) -> Fusion:
    """Complete a method's `sites`, and add the sample's translocations as unscored events.

    A site whose `accepted` is null is unscored too, and is settled by vote.
    """
    joined, joined_members = _translocations(sample.calls, first_event=len(sites))
    blank = pl.DataFrame(schema=EVENT_COLUMNS).drop("callers", "pass_callers")
    sites = pl.concat([blank, sites, joined], how="diagonal_relaxed")
    members = pl.concat(part.select("event", "call").cast(pl.Int64) for part in (members, joined_members))
    everyone, passing = caller_masks(len(sites), members, sample)
    votes = pl.Series(np.bitwise_count(passing) >= min(UNSCORED_VOTES, len(sample.callers)))
    accepted = pl.col("accepted").fill_null(votes)
    reason = pl.when(pl.col("accepted").is_null()).then(pl.lit("FewCallers")).otherwise(pl.lit("LowScore"))
    table = sites.with_columns(
        accepted=accepted,
        filter=pl.when(~accepted).then(reason),
        callers=everyone,
        pass_callers=passing,
        genotype=choose_genotypes(len(sites), members, sample, caller_numbers(sample)),
    )
    return Fusion(sample.callers, table.select(EVENT_COLUMNS.names()).rechunk(), members.rechunk())


def caller_numbers(sample: Sample) -> Ints:
    """For each call, its caller's index in `sample.callers`."""
    return sample.calls.select(rank_in("caller", sample.callers)).to_series().to_numpy()


def caller_masks(event_count: int, members: pl.DataFrame, sample: Sample) -> tuple[Ints, Ints]:
    """For each event, the bit mask of the callers that have a call in it, and of those whose call is PASS."""
    events, calls = members["event"].to_numpy(), members["call"].to_numpy()
    bits = 1 << caller_numbers(sample)[calls]
    everyone, passing = np.zeros((2, event_count), np.int64)
    np.bitwise_or.at(everyone, events, bits)
    np.bitwise_or.at(passing, events, bits * sample.calls["passed"].to_numpy()[calls])
    return everyone, passing


def select_events(fusion: Fusion, *conditions: pl.Expr | str) -> pl.DataFrame:
    """The events that meet the conditions, each with its number in `event`."""
    return fusion.sites.with_columns(event=pl.int_range(pl.len())).filter(*conditions)


def member_calls(fusion: Fusion, sample: Sample, events: pl.Series, *columns: str) -> pl.DataFrame:
    """A row for each call of these events: `event`, `call` and the given columns of the call table."""
    wanted = np.zeros(len(fusion.sites), bool)
    wanted[events.to_numpy()] = True
    members = fusion.members.filter(wanted[fusion.members["event"].to_numpy()])
    return members.hstack(sample.calls.select(columns)[members["call"]])


def weigh_evidence(fusion: Fusion, events: pl.DataFrame, rule: str, reason: str) -> Fusion:
    """Add the negative `log_odds` of each of the events to its own, and reject it if it falls below its threshold."""

    def updated(prior: pl.Expr) -> pl.Expr:
        prior = prior.clip(upper_bound=MAX_PRIOR)
        return prior / (prior + (1 - prior) * (-pl.col("log_odds")).exp())

    by_model = pl.col("rule").is_null() & pl.col("probability").is_not_null()
    prior = pl.when(by_model).then("probability").otherwise(UNSCORED_PRIOR)
    rejected = events.filter("accepted", updated(prior) < pl.col("threshold").fill_null(DEFAULT_THRESHOLD))
    fusion = fusion.updated(events.select("event", "threshold", probability=updated(pl.col("probability"))))
    return fusion.updated(rejected.select("event", accepted=False, filter=pl.lit(reason), rule=pl.lit(rule)))


def _translocations(calls: pl.DataFrame, first_event: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = (calls["type"] == "TRA").arg_true().to_numpy()
    table = calls.select(*SITE_COLUMNS, "passed", "precise")[rows]
    # An oriented call leads, so that one of unknown orientation cannot join two reciprocal junctions into one.
    keys = table.select(pl.col("strands").is_null(), ~pl.col("passed", "precise"))
    leaders = claim_neighbours(rank_by(*(key.to_numpy() for key in keys)), *translocation_pairs(table))
    leads = leaders == np.arange(len(rows))
    sites = table.filter(leads).select(SITE_COLUMNS)
    return sites, pl.DataFrame({"event": first_event + (np.cumsum(leads) - 1)[leaders], "call": rows})
