"""Estimate each caller's accuracy from filled-in target lists."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.verify.accuracy import accuracy
from svweave.verify.rounds import Rounds, rounds_of
from svweave.verify.source import Calls, as_source, place
from svweave.verify.targets import TARGET_COLUMNS
from svweave.verify.valection import valection_scores
from svweave.verify.weights import recorded_weights, recovered_weights
from svweave.verify.working_model import WorkingModel

# With fewer targets than this, chance alone may leave a type without a result.
MIN_TARGETS_TO_WARN = 3


@dataclass(frozen=True)
class Estimates:
    table: pl.DataFrame  # A row for each caller, then one for the fusion when the calls are fused events.
    notes: tuple[str, ...]  # What the figures rest on, for the user to read.


def estimate(calls: Calls | None, targets: pl.DataFrame, known: pl.DataFrame | None = None) -> Estimates:
    """`targets` are the rows of any number of rounds, and `calls` and `known` are what `select` was given.

    `result` is null for a failed or empty assay. With `calls`, only `call` and `result` are required.
    """
    absent = {name: dtype for name, dtype in TARGET_COLUMNS.items() if name not in targets}
    targets = targets.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in absent.items())
    answers_of(targets.with_columns(row=pl.int_range(pl.len())))  # Refuses an empty sheet before any calls are read.
    rounds = rounds_of(targets, None if calls is None else as_source(calls), known)
    candidates, targets = rounds.candidates, rounds.targets.sort("row", maintain_order=True)
    answers, cells = answers_of(targets), targets.unique("row", maintain_order=True)["cell"].to_numpy()
    answered, results = answers["row"].to_numpy(), answers["result"].to_numpy()

    notes = [*rounds.notes, *_unanswered_types(rounds)]
    if rounds.recorded:
        inside, weights = recorded_weights(candidates, targets, rounds.populations)
        if not inside[cells[answered]].all():
            stray = answers.filter(~inside[cells[answered]])
            raise InputError(f"{place(stray)}the call '{stray['call'][0]}' is outside its own limits. Restore the row.")
    else:
        (inside,) = rounds.populations
        strategy, weights = recovered_weights(candidates.where(inside), np.cumsum(inside)[cells] - 1, answered)
        notes.append(f"The targets do not record their draw. They fit '{strategy}' with no limits, which is assumed.")

    population, weights, rows = candidates.where(inside), weights[answered], np.cumsum(inside)[cells[answered]] - 1
    sets = population.call_sets
    figures = {
        "caller": population.set_names,
        "calls": population.set_sizes.astype(int),
        "verified": sets[rows].sum(0),
        "verified_true": sets[rows[results]].sum(0),
        **accuracy(population, WorkingModel(population), rows, results, weights),
        **valection_scores(population, rows, results),
    }
    summary = (
        f"{len(rows)} of {len(cells)} targets have a result, and {results.sum()} are true. "
        f"The estimates cover {population.total} candidates; recall is within their union."
    )
    return Estimates(pl.DataFrame(figures, nan_to_null=True), (summary, *notes))


def answers_of(targets: pl.DataFrame) -> pl.DataFrame:
    """One row for each call that has a result."""
    answers = targets.drop_nulls("result").unique(["row", "result"], keep="first", maintain_order=True)
    if not len(answers):
        raise InputError(f"{place(targets)}no result is true or false. Fill in that column.")
    if len(clashing := answers.filter(~pl.col("row").is_first_distinct())):
        raise InputError(f"{place(clashing)}'{clashing['call'][0]}' is true in one row and false in another. Keep one.")
    return answers


def _unanswered_types(rounds: Rounds) -> list[str]:
    if not rounds.candidates.fused:
        return []
    silent = (
        rounds.targets.with_columns(type=rounds.candidates.cells["kind"].gather(rounds.targets["cell"]))
        .group_by("type")
        .agg(pl.len(), answered=pl.col("result").count())
        .filter(pl.col("answered") == 0, pl.col("len") >= MIN_TARGETS_TO_WARN)
    )
    return [
        f"No {name} target has a result, so that type's part in the estimates is a guess. Leave it out with --type."
        for name in silent["type"].sort()
    ]
