"""sv-weave for notebooks, with pandas DataFrames in and out. Coordinates are 0-based and half-open.

`fit`, `fuse` and `evaluate` take a sample sheet, as a path or a DataFrame, or a table of calls from `read`.
Bad input raises `InputError`.
"""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import polars as pl

from svweave.callsets.samples import Fields, Inputs, load_file, load_sample
from svweave.core.calls import CALL_COLUMNS, Sample
from svweave.core.contig_names import agree_on_contigs, used_contigs
from svweave.core.errors import InputError
from svweave.evaluation import accuracy as evaluation
from svweave.fusion import model_file, models
from svweave.fusion.folder import EVENT_ID
from svweave.fusion.models import Model
from svweave.fusion.table import EVENT_COLUMNS
from svweave.io import sheet
from svweave.io.vcf_writer import sort_sites
from svweave.verify import selection

__all__ = ["InputError", "evaluate", "fit", "fuse", "load_model", "read", "read_file", "save_model", "select"]

File = str | PathLike[str]
Source: TypeAlias = File | pd.DataFrame


def read(source: Source, *, mask: File | None = None, fasta: File | None = None) -> pd.DataFrame:
    """The calls of a sample sheet, truth included, with a column for each numeric INFO and FORMAT field."""
    samples = list(_samples(source, _inputs(mask, None, fasta), "all"))
    table = _to_pandas(pl.concat(map(_flatten, samples), how="diagonal"))
    table.attrs["contigs"] = {name: length for sample in samples for name, length in sample.contigs.items()}
    return table


def read_file(path: File, *, caller: str | None = None, sample: str | None = None) -> pd.DataFrame:
    """The calls of one VCF, BCF or caller's table, as `read` gives them."""
    return _to_pandas(_flatten(load_file(Path(path), Inputs(), caller, sample, "all").sample))


def fit(
    source: Source,
    method: str = "evidence",
    *,
    known_sites: bool = False,
    mask: File | None = None,
    confident: File | None = None,
    seed: int = 0,
) -> Model:
    """Learn from the samples that have truth."""
    samples = _samples(source, _inputs(mask, confident, None), models.fields_to_fit(method))
    return models.fit(samples, method, seed=seed, known_sites=known_sites, workers=pl.thread_pool_size())


def fuse(
    source: Source,
    model: Model | None = None,
    *,
    min_precision: float | None = None,
    min_recall: float | None = None,
    mask: File | None = None,
) -> pd.DataFrame:
    """Every sample's candidates, with the IDs that `sv-weave fuse` gives them. The default is the shipped model."""
    chosen = models.with_cutoffs(model or load_model(), min_precision, min_recall)
    tables = []
    for sample in _samples(source, _inputs(mask, None, None), chosen, with_truth=False):
        events = sort_sites(models.fuse(sample, chosen).events, sample.contigs)
        tables.append(events.select(pl.lit(sample.name).alias("sample"), EVENT_ID.alias("id"), pl.all()))
    return _to_pandas(pl.concat(tables))


def evaluate(
    source: Source, events: pd.DataFrame, *, mask: File | None = None, confident: File | None = None
) -> pd.DataFrame:
    """Precision, recall, F1 and Jaccard of each caller and of `events`, by type and size, on the samples of both."""
    fused = _to_polars(events, {"sample": pl.String(), **EVENT_COLUMNS})
    tallies = [
        evaluation.tally(sample, fused.filter(sample=sample.name))
        for sample in _samples(source, _inputs(mask, confident, None), None)
        if sample.truth is not None and sample.name in fused["sample"]
    ]
    if not tallies:
        raise InputError("No sample of the events has truth. Add a row with the caller `truth` for each one to score.")
    return _to_pandas(evaluation.scores(tallies))


def select(events: pd.DataFrame, budget: int, strategy: str = "stratified", *, seed: int = 0) -> pd.DataFrame:
    """The calls to verify, from the events of `fuse` or from a table of `caller` and `call`."""
    columns = {"sample": pl.String(), "id": pl.String(), **EVENT_COLUMNS}
    table = _to_polars(events, dict.fromkeys(("caller", "call"), pl.String()) if "call" in events else columns)
    return _to_pandas(selection.select(table, budget, strategy, seed))


def load_model(path: File | None = None) -> Model:
    """A model from `save_model` or `sv-weave fit`; with no path, the shipped one."""
    return model_file.read_model(Path(path) if path else None)


def save_model(model: Model, path: File) -> None:
    model_file.write_model(model, Path(path))


def _inputs(*paths: File | None) -> Inputs:
    return Inputs.read(*(Path(path) if path else None for path in paths))


def _samples(source: Source, inputs: Inputs, needs: Fields | Model, *, with_truth: bool = True) -> Iterator[Sample]:
    """`needs` says which numeric fields to read, or is the model that will use them."""
    if isinstance(source, pd.DataFrame) and "vcf" not in source:
        if inputs != Inputs():
            raise InputError("A mask, regions or a reference apply to files. Give them with the sample sheet instead.")
        yield from _unflatten(source)
        return
    if isinstance(source, pd.DataFrame):
        cells = _to_polars(source.fillna("").astype(str), dict.fromkeys(sheet.COLUMNS, pl.String())).to_dicts()
        rows = sheet.group_files(zip((f"row {label}" for label in source.index), cells, strict=True), Path())
    else:
        rows = sheet.read_sheet(Path(source))
    for files in rows:
        fields = models.fields_to_fuse(needs, files.callers) if isinstance(needs, Model) else needs
        yield load_sample(files if with_truth else replace(files, truth=None), inputs, fields).sample


def _flatten(sample: Sample) -> pl.DataFrame:
    fields = pl.concat(sample.fields.values(), how="diagonal")
    calls = sample.calls.with_row_index("call").join(fields, on="call", how="left", maintain_order="left").drop("call")
    table = calls if sample.truth is None else pl.concat([calls, sample.truth], how="diagonal")
    return table.select(pl.lit(sample.name).alias("sample"), pl.all())


def _unflatten(frame: pd.DataFrame) -> Iterator[Sample]:
    """A caller with no row for a sample did not run on it."""
    numeric = [name for name in frame.select_dtypes("float32") if name not in CALL_COLUMNS]
    table = _to_polars(frame, {"sample": pl.String(), **CALL_COLUMNS, **dict.fromkeys(numeric, pl.Float32())})
    for (name,), rows in table.sort("sample").group_by("sample", maintain_order=True):
        contigs = agree_on_contigs([(Path(), frame.attrs.get("contigs", {}))], used_contigs(rows))
        rows = sort_sites(rows, contigs).sort("caller", maintain_order=True)
        truth = rows.filter(caller=sheet.TRUTH).select(CALL_COLUMNS.names())
        calls = rows.filter(pl.col("caller") != sheet.TRUTH).with_row_index("call")
        callers = tuple(calls["caller"].unique().sort())
        if not callers:
            raise InputError(f"Sample '{name}' has truth but no calls. Add its callers' rows, or drop its truth.")
        fields = {}
        for caller in callers:
            own = calls.filter(pl.col("type") != "TRA", caller=caller)
            fields[caller] = own.select("call", *(column for column in numeric if own[column].count()))
        yield Sample(
            name, callers, calls.select(CALL_COLUMNS.names()), contigs, truth if len(truth) else None, None, fields
        )


def _to_pandas(table: pl.DataFrame) -> pd.DataFrame:
    def convert(column: pl.Series) -> pd.Series:
        if column.dtype.is_integer() and column.has_nulls():
            return pd.Series(column.to_list(), dtype="Int64")
        return pd.Series(column.to_numpy() if column.dtype.is_numeric() else column.to_list())

    return pd.DataFrame({column.name: convert(column) for column in table})


def _to_polars(frame: pd.DataFrame, columns: dict[str, pl.DataType]) -> pl.DataFrame:
    if missing := [name for name in columns if name not in frame]:
        raise InputError(f"The table has no column '{missing[0]}'. Keep the columns {', '.join(columns)}.")

    def convert(name: str, kind: pl.DataType) -> pl.Series:
        if frame[name].dtype.kind == "f":
            return pl.Series(name, frame[name].to_numpy(), nan_to_null=True).cast(kind)
        return pl.Series(name, frame[name].astype(object).where(frame[name].notna(), None).tolist(), kind)

    return pl.DataFrame([convert(name, kind) for name, kind in columns.items()])
