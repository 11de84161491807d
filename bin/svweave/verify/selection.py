"""Choose which calls to verify."""

from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.verify import valection
from svweave.verify.candidates import Candidates, as_candidates
from svweave.verify.limits import Limits, within
from svweave.verify.stratified import stratified

STRATEGIES = valection.STRATEGIES | {"stratified": stratified}

# Text that a spreadsheet may rewrite as a number, a date or a time.
NUMBER_LIKE = r"^[\d\s.,:/+\-eE%]+$"


def select(
    calls: pl.DataFrame,
    budget: int,
    strategy: str = "stratified",
    seed: int = 0,
    limits: Limits | None = None,
    known: pl.DataFrame | None = None,
    earlier: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """A target list of `budget` calls, or of all that are left when there are fewer.

    `calls` are fused events or rows of `caller` and `call`. Calls that are in `known` are no part of the population.
    Those in `earlier`, the target lists of past rounds, are part of it, but are not drawn again.
    """
    check_strategy(strategy)
    if budget < 1:
        raise InputError(f"the budget is {budget}. It must be at least 1.")
    limits = limits or Limits()
    if known is not None and limits.known is None:
        limits = replace(limits, known="the known set")
    candidates = as_candidates(calls)
    eligible = within(candidates, limits, known)
    if len(candidates) and not eligible.any():
        raise InputError(f"none of the {len(candidates)} calls meets the limits {limits.encode()}. Widen them.")
    population = candidates.where(eligible).fingerprint()
    round_number = 1
    if earlier is not None and len(earlier):
        eligible[locate(candidates, earlier)] = False
        round_number += earlier.select(pl.col("round").fill_null(1).max()).item()

    rows, chances = np.flatnonzero(eligible), np.empty(0)
    if len(rows):
        rng = np.random.default_rng([seed, round_number])
        draw = STRATEGIES[strategy](candidates.where(eligible), min(budget, len(rows)), rng)
        # In random order, a list that the lab works down only part of is still a fair draw.
        chosen = rng.permutation(draw.chosen)
        rows, chances = rows[chosen], draw.selection_probabilities[chosen] if budget < len(rows) else np.ones(len(rows))
    return _describe(candidates, rows).with_columns(
        selection_probability=pl.Series(chances).round_sig_figs(6),
        strategy=pl.lit(strategy),
        seed=pl.lit(str(seed)),
        round=pl.lit(round_number, pl.Int64),
        limits=pl.lit(limits.encode()),
        population=pl.lit(population),
    )


def check_strategy(name: str) -> None:
    if name not in STRATEGIES:
        raise InputError(f"there is no strategy '{name}'. Choose from {', '.join(STRATEGIES)}.")


def locate(candidates: Candidates, targets: pl.DataFrame) -> Ints:
    """Each target's row among the candidates. Its `target` label finds a call that a spreadsheet has rewritten."""
    names = candidates.table.select("call", row=pl.int_range(pl.len()))
    labelled = names.filter(pl.col("call").str.contains(NUMBER_LIKE)).select(target=_label("row"), labelled="row")
    found = (
        targets.join(names, on="call", how="left", maintain_order="left")
        .join(labelled, on="target", how="left", maintain_order="left")
        .with_columns(row=pl.coalesce("labelled", "row"))
    )
    if len(lost := found.filter(pl.col("row").is_null())):
        raise InputError(
            f"{place(lost)}the call '{lost['call'][0]}' is not among the calls ({len(lost)} of {len(targets)} targets "
            "are not). Give the input that `select` drew from, and keep the call column as it was written."
        )
    return found["row"].to_numpy()


def place(targets: pl.DataFrame) -> str:
    """The start of a message about the first of these targets."""
    return f"{targets['place'][0]}: " if "place" in targets.columns else ""


def _label(row_column: str) -> pl.Expr:
    return pl.format("T{}", pl.col(row_column) + 1)


def _describe(candidates: Candidates, rows: Ints) -> pl.DataFrame:
    called_by = candidates.made[rows].tolil().rows
    callers = pl.Series(
        [",".join(candidates.callers[column] for column in columns) for columns in called_by], dtype=pl.String
    )
    return (
        candidates.table[rows]
        .with_columns(row=pl.Series(rows))
        .select(
            "call",
            pl.lit(None, pl.Boolean).alias("result"),
            _label("row").alias("target"),
            pl.exclude("call", "row"),
            callers=callers,
        )
    )
