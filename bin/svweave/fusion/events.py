"""Steps common to every fusion method: list each event's callers, choose its genotype, and group translocations."""

import numpy as np
import polars as pl

from svweave.core.calls import GENOTYPES, Sample
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.pairs import claim_neighbours, rank_by
from svweave.core.matching import translocation_pairs
from svweave.core.partitions import rank_in
from svweave.fusion.table import EVENT_COLUMNS, Fusion

# With no truth to learn from, a call is accepted when this many callers pass it (or all of them, if fewer ran).
UNSCORED_VOTES = 2
SITE_COLUMNS = ("chrom", "start", "end", "type", "mate_chrom", "mate_pos", "strands")


def describe(sites: pl.DataFrame, members: pl.DataFrame, sample: Sample) -> Fusion:
    """Complete a method's `sites`, and add the sample's translocations as unscored events.

    A site whose `accepted` is null is unscored too, and is settled by vote.
    """
    joined, joined_members = _translocations(sample.calls, first_event=len(sites))
    blank = pl.DataFrame(schema=EVENT_COLUMNS).drop("callers", "pass_callers")
    sites = pl.concat([blank, sites, joined], how="diagonal_relaxed")
    members = pl.concat(part.select("event", "call").cast(pl.Int64) for part in (members, joined_members))
    events, calls = members["event"].to_numpy(), members["call"].to_numpy()
    bits = 1 << caller_numbers(sample)[calls]
    passed = sample.calls["passed"].to_numpy()[calls]
    everyone, passing = (_union(len(sites), events, chosen) for chosen in (bits, bits * passed))
    votes = pl.Series(np.bitwise_count(passing) >= min(UNSCORED_VOTES, len(sample.callers)))
    table = sites.with_columns(
        accepted=pl.col("accepted").fill_null(votes),
        callers=everyone,
        pass_callers=passing,
        genotype=_vote_genotypes(len(sites), events, bits, sample.calls["genotype"][calls]),
    )
    return Fusion(sample.callers, table.select(EVENT_COLUMNS.names()), members)


def caller_numbers(sample: Sample) -> Ints:
    """For each call, its caller's index in `sample.callers`."""
    return sample.calls.select(rank_in("caller", sample.callers)).to_series().to_numpy()


def _translocations(calls: pl.DataFrame, first_event: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    rows = (calls["type"] == "TRA").arg_true().to_numpy()
    table = calls.select(*SITE_COLUMNS, "passed", "precise")[rows]
    keys = table.select(~pl.col("passed", "precise"), pl.col("strands").is_null())
    leaders = claim_neighbours(rank_by(*(key.to_numpy() for key in keys)), *translocation_pairs(table))
    leads = leaders == np.arange(len(rows))
    sites = table.filter(leads).select(SITE_COLUMNS)
    return sites, pl.DataFrame({"event": first_event + (np.cumsum(leads) - 1)[leaders], "call": rows})


def _union(count: int, events: Ints, bits: Ints) -> Ints:
    masks = np.zeros(count, np.int64)
    np.bitwise_or.at(masks, events, bits)
    return masks


def _vote_genotypes(count: int, events: Ints, bits: Ints, genotypes: pl.Series) -> pl.Series:
    """The carrier genotype that most callers give. A tie goes to 0/1, then 1/1; `./1` counts only when alone."""
    ballot = ("0/1", "1/1", "1", "./1")
    codes = genotypes.to_physical().fill_null(len(GENOTYPES)).to_numpy()
    chosen = [codes == GENOTYPES.index(name) for name in ballot]
    votes = np.array([np.bitwise_count(_union(count, events[rows], bits[rows])) for rows in chosen], np.float32)
    votes[-1] = np.minimum(votes[-1], 0.5)
    winners = np.where(votes.any(axis=0), votes.argmax(axis=0), len(ballot))
    return pl.Series([*ballot, None], dtype=genotypes.dtype)[winners]
