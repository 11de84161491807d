"""The lab's results, joined to the fused calls that they are about: what a model is updated from."""

import polars as pl

from svweave.core.errors import InputError
from svweave.verify.candidates import as_candidates
from svweave.verify.estimation import answers_of
from svweave.verify.selection import locate, place


def assays_of(events: pl.DataFrame, targets: pl.DataFrame) -> pl.DataFrame:
    """The events whose result is true or false, with that `result`, and a `weight` that averages 1.

    The weight undoes the unequal chances of being chosen. Translocations are left out, since no model scores them.
    """
    candidates = as_candidates(events)
    answers = answers_of(targets.with_columns(row=locate(candidates, targets)).sort("row", "selection_probability"))
    assays = candidates.table[answers["row"]]
    if len(moved := answers.filter(_moved(answers, assays))):
        raise InputError(
            f"{place(moved)}the call '{moved['call'][0]}' lies elsewhere in the fused calls than in this row. "
            "Give the folder that `select` drew from."
        )
    inverse = 1 / answers["selection_probability"]
    assays = assays.with_columns(answers["result"], weight=inverse.fill_null(inverse.median() or 1))
    if not len(assays := assays.filter(pl.col("type") != "TRA")):
        raise InputError(f"{place(answers)}only translocations have results, and no model scores those. Verify others.")
    return assays.with_columns(pl.col("weight") / pl.col("weight").mean())


def _moved(answers: pl.DataFrame, assays: pl.DataFrame) -> pl.Series:
    """Fusing again renumbers the calls. Both ends must differ, as a spreadsheet may have spoilt one cell."""
    return ((answers["start"] != assays["start"]) & (answers["end"] != assays["end"])).fill_null(False)
