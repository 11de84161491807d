"""sv-weave for notebooks, with pandas DataFrames in and out. Coordinates are 0-based and half-open.

Every command is a function of the same name. `fit`, `fuse`, `evaluate` and `select` also work in memory, when they are
given no `out` or `outdir`. Bad input raises `InputError`.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, TypeAlias, get_args, get_origin

import pandas as pd
import polars as pl

from svweave.callsets.run import run_normalize
from svweave.callsets.samples import Fields, Inputs, load_file, load_sample
from svweave.cohort.annotation import run_annotate
from svweave.cohort.run import run_add_genotypes, run_cohort, run_cohort_join, run_liftover
from svweave.cohort.table import site_table
from svweave.core.calls import CALL_COLUMNS, MEASURE_COLUMNS, Sample
from svweave.core.contig_names import agree_on_contigs, used_contigs
from svweave.core.errors import InputError
from svweave.core.workers import worker_count
from svweave.evaluation import accuracy
from svweave.evaluation.run import run_diagnose, run_evaluate
from svweave.fusion import model_file, models
from svweave.fusion.folder import CANDIDATE_COLUMNS, candidates_of, read_fused
from svweave.fusion.models import Model
from svweave.fusion.run import check_alignments, fuse_sample, run_fit, run_fuse, run_trace
from svweave.io import sheet
from svweave.io.fusorsv_folder import run_import_fusorsv
from svweave.io.guard import guard
from svweave.io.vcf_writer import sort_sites
from svweave.reads.run import run_genotype
from svweave.report.plots import run_plot
from svweave.report.run import run_report
from svweave.simulate.run import run_simulate
from svweave.verify import selection
from svweave.verify.run import run_estimate, run_plan, run_primers, run_select
from svweave.verify.updating import run_update

File = str | PathLike[str]
Source: TypeAlias = File | pd.DataFrame
# A table of events needs no columns but these.
EVENT_INPUT = ("sample", "id", "chrom", "start", "end", "type", "size", "accepted", "callers", "pass_callers")


def _command(run: Callable[..., Any]) -> Callable[..., Any]:
    """A job's entry function for Python users: paths may be text, outputs are guarded, and tables are pandas."""
    signature = inspect.signature(run)

    @wraps(run)
    def command(*values: Any, **named: Any) -> Any:
        given = signature.bind(*values, **named).arguments
        arguments = {name: _as_declared(value, signature.parameters[name].annotation) for name, value in given.items()}
        with guard(arguments):
            result = run(**arguments)
        return _to_pandas(result) if isinstance(result, pl.DataFrame) else result

    return command


def _as_declared(value: Any, annotation: Any) -> Any:
    """Text becomes a path where one is declared, and a single value a list where several are."""
    if value is None:
        return None
    for option in get_args(annotation) if isinstance(annotation, UnionType) else [annotation]:
        if option is Path:
            return Path(value)
        if get_origin(option) in (Sequence, list):
            items = [value] if isinstance(value, str | PathLike | int) else value
            return [_as_declared(item, get_args(option)[0]) for item in items]
    return value


def _or_command(run: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that works in memory run the command instead, when it is given somewhere to write."""

    def decorate(in_memory: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(in_memory)
        def either(*values: Any, **named: Any) -> Any:
            return (_command(run) if named.keys() & {"out", "outdir"} else in_memory)(*values, **named)

        return either

    return decorate


add_genotypes = _command(run_add_genotypes)
annotate = _command(run_annotate)
cohort = _command(run_cohort)
cohort_join = _command(run_cohort_join)
diagnose = _command(run_diagnose)
estimate = _command(run_estimate)
genotype = _command(run_genotype)
import_fusorsv = _command(run_import_fusorsv)
liftover = _command(run_liftover)
normalize = _command(run_normalize)
plan = _command(run_plan)
plot = _command(run_plot)
primers = _command(run_primers)
report = _command(run_report)
simulate = _command(run_simulate)
trace = _command(run_trace)
update = _command(run_update)


def read(source: Source, *, mask: File | None = None, fasta: File | None = None) -> pd.DataFrame:
    """The calls of a sample sheet, truth included, with a column for each numeric INFO and FORMAT field."""
    samples = list(_samples(source, _inputs(mask, None, fasta), "all"))
    table = _to_pandas(pl.concat(map(_flatten, samples), how="diagonal"))
    table.attrs["contigs"] = {name: length for sample in samples for name, length in sample.contigs.items()}
    return table


def read_file(path: File, *, caller: str | None = None, sample: str | None = None) -> pd.DataFrame:
    """The calls of one VCF, BCF or caller's table, as `read` gives them."""
    return _to_pandas(_flatten(load_file(Path(path), Inputs(), caller, sample, "all").sample))


def read_events(folder: File) -> pd.DataFrame:
    """Every candidate in a folder that `fuse` wrote."""
    return _to_pandas(read_fused(Path(folder)))


def read_sites(cohort: File) -> pd.DataFrame:
    """A row for each site of a cohort VCF, with its counts, genes and population frequency."""
    return _to_pandas(site_table(Path(cohort)))


@_or_command(run_fit)
def fit(
    source: Source,
    method: str = "evidence",
    *,
    known_sites: bool = False,
    mask: File | None = None,
    confident: File | None = None,
    seed: int = 0,
) -> Model:
    """Train a fusion model from the samples that have a truth set."""
    samples = _samples(source, _inputs(mask, confident, None), models.fields_to_fit(method))
    return models.fit(samples, method, seed=seed, known_sites=known_sites, workers=worker_count(None))


@_or_command(run_fuse)
def fuse(
    source: Source,
    model: Model | None = None,
    *,
    min_precision: float | None = None,
    min_recall: float | None = None,
    mask: File | None = None,
    fasta: File | None = None,
) -> pd.DataFrame:
    """Every sample's candidates, with the IDs that `sv-weave fuse` gives them. The default is the shipped model."""
    chosen = models.with_thresholds(model or load_model(), min_precision, min_recall)
    inputs = _inputs(mask, None, fasta)
    if _is_calls(source):
        fused = ((sample, models.fuse(sample, chosen)) for sample in _samples(source, inputs, None))
    else:
        check_alignments(rows := _sheet_rows(source), inputs)
        fused = ((loaded.sample, fusion) for loaded, fusion in (fuse_sample(files, chosen, inputs) for files in rows))
    tables = (candidates_of(fusion, sample.contigs, sample.name) for sample, fusion in fused)
    return _to_pandas(pl.concat(tables).drop("event"))


@_or_command(run_evaluate)
def evaluate(
    source: Source, events: pd.DataFrame, *, mask: File | None = None, confident: File | None = None
) -> pd.DataFrame:
    """Precision, recall, F1 and Jaccard of each caller and of `events`, by type and size, on the samples of both."""
    fused = _events(events)
    tallies = [
        accuracy.tally(sample, fused.filter(sample=sample.name))
        for sample in _samples(source, _inputs(mask, confident, None), None)
        if sample.truth is not None and sample.name in fused["sample"]
    ]
    if not tallies:
        raise InputError("No sample of the events has truth. Add a row with the caller `truth` for each one to score.")
    return _to_pandas(accuracy.scores(tallies))


@_or_command(run_select)
def select(events: pd.DataFrame, budget: int, strategy: str = "stratified", *, seed: int = 0) -> pd.DataFrame:
    """The calls to verify, from the events of `fuse` or from a table of `caller` and `call`."""
    table = _to_polars(events, dict.fromkeys(("caller", "call"), pl.String())) if "call" in events else _events(events)
    return _to_pandas(selection.select(table, budget, strategy, seed))


def load_model(path: File | None = None) -> Model:
    """A model from `save_model` or `sv-weave fit`; with no path, the shipped one."""
    return model_file.read_model(Path(path) if path else None)


def save_model(model: Model, path: File) -> None:
    model_file.write_model(model, Path(path))


def _inputs(*paths: File | None) -> Inputs:
    return Inputs.read(*(Path(path) if path else None for path in paths))


def _is_calls(source: Source) -> bool:
    return isinstance(source, pd.DataFrame) and "vcf" not in source


def _sheet_rows(source: Source) -> list[sheet.SampleFiles]:
    if not isinstance(source, pd.DataFrame):
        return sheet.read_sheet(Path(source))
    columns = [*sheet.COLUMNS, *(name for name in ("bam", "sex") if name in source)]
    cells = _to_polars(source.fillna("").astype(str), dict.fromkeys(columns, pl.String())).to_dicts()
    return sheet.group_files(zip((f"row {label}" for label in source.index), cells, strict=True), Path())


def _samples(source: Source, inputs: Inputs, fields: Fields) -> Iterator[Sample]:
    if not _is_calls(source):
        return (load_sample(files, inputs, fields).sample for files in _sheet_rows(source))
    if inputs != Inputs():
        raise InputError("A mask, regions or a reference apply to files. Give them with the sample sheet instead.")
    return _unflatten(source)


def _events(frame: pd.DataFrame) -> pl.DataFrame:
    blank = {name: None for name in CANDIDATE_COLUMNS if name not in frame and name not in EVENT_INPUT}
    return _to_polars(frame.assign(**blank), CANDIDATE_COLUMNS)


def _flatten(sample: Sample) -> pl.DataFrame:
    fields = pl.concat(sample.fields.values(), how="diagonal")
    calls = sample.calls.with_row_index("call").join(fields, on="call", how="left", maintain_order="left").drop("call")
    table = calls if sample.truth is None else pl.concat([calls, sample.truth], how="diagonal")
    return table.select(pl.lit(sample.name).alias("sample"), pl.all())


def _unflatten(frame: pd.DataFrame) -> Iterator[Sample]:
    """A caller with no row for a sample did not run on it."""
    numeric = [name for name in frame.select_dtypes("float32") if name not in CALL_COLUMNS]
    frame = frame.assign(**{name: None for name in MEASURE_COLUMNS if name not in frame})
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
    if "type" in table:
        table = table.with_columns(pl.col("type").cast(pl.String).replace("TRA", "BND"))

    def convert(column: pl.Series) -> pd.Series:
        if column.dtype.is_integer() and column.has_nulls():
            return pd.Series(column.to_list(), dtype="Int64")
        return pd.Series(column.to_numpy() if column.dtype.is_numeric() else column.to_list())

    return pd.DataFrame({column.name: convert(column) for column in table})


def _to_polars(frame: pd.DataFrame, columns: dict[str, pl.DataType]) -> pl.DataFrame:
    if missing := [name for name in columns if name not in frame]:
        raise InputError(f"The table has no column '{missing[0]}'. Keep the columns {', '.join(columns)}.")
    if "type" in columns:
        frame = frame.assign(type=frame["type"].replace("BND", "TRA"))

    def convert(name: str, kind: pl.DataType) -> pl.Series:
        if frame[name].dtype.kind == "f":
            return pl.Series(name, frame[name].to_numpy(), nan_to_null=True).cast(kind)
        return pl.Series(name, frame[name].astype(object).where(frame[name].notna(), None).tolist(), kind)

    return pl.DataFrame([convert(name, kind) for name, kind in columns.items()])
