"""Estimate each caller's accuracy from filled-in target lists."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.verify.accuracy import accuracy
from svweave.verify.candidates import Candidates, as_candidates
from svweave.verify.selection import locate, place
from svweave.verify.valection import valection_scores
from svweave.verify.weights import DESIGN_COLUMNS, recorded_weights, recovered_weights
from svweave.verify.working_model import WorkingModel

# With fewer targets than this, chance alone may leave a type without a result.
MIN_TARGETS_TO_WARN = 3


@dataclass(frozen=True)
class Estimates:
    table: pl.DataFrame  # A row for each caller, then one for the fusion when the calls are fused events.
    notes: tuple[str, ...]  # What the figures rest on, for the user to read.


def estimate(calls: pl.DataFrame, targets: pl.DataFrame, known: pl.DataFrame | None = None) -> Estimates:
    """`calls` and `known` are what `select` was given; `targets` are its rows, of any number of rounds.

    `result` is null for a failed or empty assay. Only `call` and `result` are required.
    """
    candidates = as_candidates(calls)
    absent = [name for name in (*DESIGN_COLUMNS, "target", "strategy", "seed") if name not in targets.columns]
    targets = targets.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    targets = targets.with_columns(row=pl.Series(locate(candidates, targets))).sort("row", maintain_order=True)
    answers = answers_of(targets)
    rows, results = answers["row"].to_numpy(), answers["result"].to_numpy()
    drawn = targets["row"].unique().sort().to_numpy()

    notes = _unanswered_types(candidates, targets)
    incomplete = targets.filter(pl.any_horizontal(pl.col(DESIGN_COLUMNS).is_null()))
    if len(incomplete) == len(targets):
        strategy, weights = recovered_weights(candidates, drawn, rows)
        inside = np.ones(len(candidates), bool)
        notes.append(f"The targets do not record their draw. They fit '{strategy}' with no limits, which is assumed.")
    elif len(incomplete):
        raise InputError(
            f"{place(incomplete)}this target lacks some of {', '.join(DESIGN_COLUMNS)}, which others have. "
            "Restore them; if the call was added by hand, delete its row, since it is no part of the draw."
        )
    else:
        inside, weights = recorded_weights(candidates, targets, known)
        if not inside[rows].all():
            stray = answers.filter(~inside[rows])
            raise InputError(f"{place(stray)}the call '{stray['call'][0]}' is outside its own limits. Restore the row.")

    population, weights, rows = candidates.where(inside), weights[rows], np.cumsum(inside)[rows] - 1
    sets = population.call_sets
    figures = {
        "caller": population.set_names,
        "calls": sets.sum(0),
        "verified": sets[rows].sum(0),
        "verified_true": sets[rows[results]].sum(0),
        **accuracy(population, WorkingModel(population), rows, results, weights),
        **valection_scores(population, rows, results),
    }
    summary = (
        f"{len(rows)} of {len(drawn)} targets have a result, and {results.sum()} are true. "
        f"The estimates cover {len(population)} of {len(candidates)} candidates; recall is within their union."
    )
    return Estimates(pl.DataFrame(figures, nan_to_null=True), (summary, *notes))


def answers_of(targets: pl.DataFrame) -> pl.DataFrame:
    """One row for each call that has a result."""
    answers = targets.drop_nulls("result").unique(["row", "result"], keep="first", maintain_order=True)
    if not len(answers):
        raise InputError(f"{place(targets) if len(targets) else ''}no result is true or false. Fill in that column.")
    if len(clashing := answers.filter(~pl.col("row").is_first_distinct())):
        raise InputError(f"{place(clashing)}'{clashing['call'][0]}' is true in one row and false in another. Keep one.")
    return answers


def _unanswered_types(candidates: Candidates, targets: pl.DataFrame) -> list[str]:
    if not candidates.fused:
        return []
    silent = (
        targets.with_columns(type=candidates.table["type"].gather(targets["row"]))
        .group_by("type")
        .agg(pl.len(), answered=pl.col("result").count())
        .filter(pl.col("answered") == 0, pl.col("len") >= MIN_TARGETS_TO_WARN)
    )
    return [
        f"No {name} target has a result, so that type's part in the estimates is a guess. Leave it out with --type."
        for name in silent["type"].sort()
    ]
