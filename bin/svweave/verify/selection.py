"""Choose which calls to verify."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.verify import valection
from svweave.verify.candidates import CELL, Candidates, add_counts, count_cells, with_cells
from svweave.verify.limits import Limits, check_contigs, check_limits, within
from svweave.verify.population import Checksum, fingerprint, write_counts
from svweave.verify.source import (
    JUNCTION_COLUMNS,
    SITE_COLUMNS,
    Calls,
    Source,
    as_source,
    label,
    not_found,
    rows_by_place,
    samples_of,
)
from svweave.verify.stratified import stratified

STRATEGIES = valection.STRATEGIES | {"stratified": stratified}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sample:
    """What is kept of a sample's calls until the draw is made."""

    name: str
    contigs: set[str]
    checksum: Checksum
    cells: pl.DataFrame  # Counted also by `inside` the limits, and by `open` to this draw.
    earlier: pl.DataFrame  # Its targets of past rounds, with their `row`.


def select(
    calls: Calls,
    budget: int,
    strategy: str = "stratified",
    seed: int = 0,
    limits: Limits | None = None,
    known: pl.DataFrame | None = None,
    earlier: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """A target list of `budget` calls, or of all that are left when there are fewer.

    Calls that are in `known` are no part of the population. Those in `earlier`, the target lists of past rounds, are
    part of it, but are not drawn again. The samples are read twice: to count their cells, and to fetch the targets.
    """
    check_strategy(strategy)
    if budget < 1:
        raise InputError(f"the budget is {budget}. It must be at least 1.")
    source, limits = as_source(calls), limits or Limits(designable=True)
    limits = replace(limits, designable=limits.designable and source.fused)
    if known is not None and limits.known is None:
        limits = replace(limits, known="the known set")
    check_limits(limits, source)
    past = pl.DataFrame(schema={"call": pl.String, "round": pl.Int64}) if earlier is None else earlier
    past = past.with_columns(samples_of(past, source.fused))
    round_number = 1 + (past.select(pl.col("round").fill_null(1).max()).item() or 0)

    def mark(name: str, table: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        own, inside = past.filter(sample=name), within(table, limits, known)
        own = own.with_columns(row=rows_by_place(table, own) if len(own) else pl.lit(None, pl.Int64))
        is_open = inside & ~pl.int_range(pl.len()).is_in(own["row"].drop_nulls().implode())
        return with_cells(table).with_columns(inside=inside, open=is_open), own

    def count(name: str, table: pl.DataFrame) -> _Sample:
        table, own = mark(name, table)
        contigs = set(table["chrom"].unique()) if source.fused and known is not None else set()
        return _Sample(name, contigs, Checksum.of(table.filter("inside")), count_cells(table, "inside", "open"), own)

    samples = list(source.map(count))
    check_contigs(set().union(*(one.contigs for one in samples)), known)
    _check_earlier(past, samples, source)
    everything = Candidates.of(add_counts((one.cells.drop("open") for one in samples), "inside"))
    population = everything.where(everything.cells["inside"].to_numpy())
    if everything.total and not population.total:
        raise InputError(f"none of the {everything.total} calls meets the limits {limits.encode()}. Widen them.")
    picks = _draw(population, samples, budget, strategy, np.random.default_rng([seed, round_number]))
    sizes = np.array([one.cells["count"].sum() for one in samples])
    first_rows = dict(zip(source.samples, (sizes.cumsum() - sizes).tolist(), strict=True))

    def fetch(name: str, table: pl.DataFrame) -> pl.DataFrame:
        table = mark(name, table)[0].with_columns(target=pl.int_range(pl.len()) + first_rows[name]).filter("open")
        table = table.with_columns(
            rank=pl.int_range(pl.len()).over(CELL), model=pl.lit(source.models.get(name), pl.String)
        )
        return table.join(picks.filter(name=name), [*CELL, "rank"], nulls_equal=True)

    targets = pl.concat(source.map(fetch, set(picks["name"]) or source.samples[:1])).sort("order")
    described = [name for name in (*SITE_COLUMNS, *JUNCTION_COLUMNS) if source.fused and name in targets]
    return targets.select(
        "call",
        pl.lit(None, pl.Boolean).alias("result"),
        label(pl.col("target")).alias("target"),
        *described,
        callers=pl.col("callers").cast(pl.String).str.replace_all("\t", ","),
        selection_probability=pl.col("selection_probability").round_sig_figs(6),
        strategy=pl.lit(strategy),
        seed=pl.lit(str(seed)),
        round=pl.lit(round_number, pl.Int64),
        limits=pl.lit(limits.encode()),
        population=pl.lit(fingerprint(one.checksum for one in samples)),
        model="model",
        counts=write_counts(population, source.samples, targets["cell"].to_numpy()),
    ).with_columns(pl.selectors.by_name("probability", require_all=False).round(4))


def check_strategy(name: str) -> None:
    if name not in STRATEGIES:
        raise InputError(f"there is no strategy '{name}'. Choose from {', '.join(STRATEGIES)}.")


def _check_earlier(past: pl.DataFrame, samples: list[_Sample], source: Source) -> None:
    """Calls may be gone from a folder that was fused again, but text does not change."""
    found = pl.concat(one.earlier for one in samples)
    lost = pl.concat([found.filter(pl.col("row").is_null()).drop("row"), past.join(found, "sample", "anti")])
    if len(lost) and (len(lost) == len(past) or not source.fused):
        raise not_found(lost, len(past))
    if len(lost):
        logger.info(f"{len(lost)} of the {len(past)} earlier targets are no longer among the calls.")


def _draw(
    population: Candidates, samples: list[_Sample], budget: int, strategy: str, rng: np.random.Generator
) -> pl.DataFrame:
    """Each target's `cell`, the `name` of its sample, and its `rank` among that sample's open calls of that cell."""
    cells = population.cells.select(CELL).with_row_index("cell")
    runs = pl.concat(
        one.cells.filter("open").join(cells, CELL, nulls_equal=True).select("cell", "count", sample=number)
        for number, one in enumerate(samples)
    ).sort("cell", "sample")
    counts = np.bincount(runs["cell"].to_numpy(), runs["count"].to_numpy(), len(cells)).astype(np.int64)
    left = replace(population, cells=population.cells.with_columns(count=counts)).where(counts > 0)
    chosen: Ints = np.empty(0, np.int64)
    probabilities = np.empty(0)
    if left.total:
        draw = STRATEGIES[strategy](left, min(budget, left.total), rng)
        # In random order, a list that the lab works down only part of is still a fair draw.
        chosen = rng.permutation(draw.chosen)
        probabilities = np.maximum(draw.selection_probabilities[left.cell_of(chosen)], budget >= left.total)
    firsts = (runs["count"].cum_sum() - runs["count"]).to_numpy()
    rows = np.searchsorted(firsts, chosen, side="right") - 1
    return cells[runs["cell"].gather(rows)].with_columns(
        name=pl.Series([one.name for one in samples]).gather(runs["sample"].gather(rows)),
        rank=chosen - firsts[rows],
        selection_probability=probabilities,
        order=pl.int_range(pl.len()),
    )
