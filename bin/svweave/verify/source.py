"""The calls to verify, a sample at a time, and how a target list finds its own among them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import polars as pl

from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.matching import match
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.fusion import folder
from svweave.fusion.accumulation import SUPERSEDED
from svweave.verify.valection_text import read_caller_calls

Result = TypeVar("Result")

SITE_COLUMNS = ("sample", "id", "chrom", "start", "end", "type", "size", "accepted", "probability")
JUNCTION_COLUMNS = ("mate_chrom", "mate_pos", "strands")
# A call's name in a target list. IDs are unique only within a sample.
EVENT_NAME = pl.concat_str("sample", "id", separator=":").alias("call")
# Text that a spreadsheet may rewrite as a number, a date or a time.
NUMBER_LIKE = r"^[\d\s.,:/+\-eE%]+$"


@dataclass(frozen=True)
class Source:
    fused: bool
    samples: list[str]  # In the order of their calls' names. Valection's text is one sample, named "".
    # A sample's `call`, sorted, and `callers`, joined by tabs; if fused, also SITE_COLUMNS and JUNCTION_COLUMNS.
    read: Callable[[str], pl.DataFrame]
    models: dict[str, str] = field(default_factory=dict)  # By sample: the checksum of the model that fused it.
    fused_by_first_release: frozenset[str] = frozenset()  # The likeliest samples of a list that names none.
    replaced: tuple[Path, ...] = ()  # Where `fuse` and the pipeline keep the calls that this folder replaced.

    def map(self, work: Callable[[str, pl.DataFrame], Result], only: Collection[str] | None = None) -> Iterator[Result]:
        """`work(sample, calls)` for each sample, in order."""
        samples = [name for name in self.samples if only is None or name in only]
        results = in_threads(lambda name: work(name, self.read(name)), samples, worker_count(None))
        return iter(progress(results, "Reading samples", len(samples)))


Calls = Source | Path | pl.DataFrame


def as_source(calls: Calls) -> Source:
    """From a fused folder, Valection's text, or a table of either: events, or rows of `caller` and `call`."""
    if isinstance(calls, Source):
        return calls
    if isinstance(calls, Path) and calls.is_dir():
        paths = {path.name.removesuffix(folder.VCF): path for path in folder.fused_vcfs(calls)}
        columns = [*SITE_COLUMNS, *JUNCTION_COLUMNS, "pass_callers"]
        kept = [*calls.glob(f"{SUPERSEDED}/*"), *calls.absolute().parent.glob("previous*/fused")]
        summaries = {str(summary.get("sample")): summary for summary in folder.read_summaries(calls)}
        return Source(
            True,
            _in_order(paths),
            lambda name: _named(name, folder.read_candidates(paths[name], columns)),
            {name: str(summary.get("model")) for name, summary in summaries.items()},
            frozenset(name for name, summary in summaries.items() if summary.get("version") == "0.1.0"),
            tuple(path for path in sorted(kept) if path.is_dir() and folder.sample_names(path)),
        )
    table = read_caller_calls(calls) if isinstance(calls, Path) else calls
    if "pass_callers" in table and len(table):
        tables = {name: _named(name, own) for (name,), own in table.partition_by("sample", as_dict=True).items()}
        return Source(True, _in_order(tables), tables.__getitem__)
    if "pass_callers" in table:
        return Source(True, [""], lambda name: _named(name, table))
    callers = pl.col("caller").list.unique().list.sort().cast(pl.List(pl.String)).list.join("\t")
    table = table.group_by("call").agg("caller").select("call", callers=callers).sort("call")
    return Source(False, [""], lambda _: table)


def _in_order(samples: Collection[str]) -> list[str]:
    return sorted(samples, key=lambda name: name + ":")


def _named(sample: str, events: pl.DataFrame) -> pl.DataFrame:
    callers = pl.col("pass_callers").list.join("\t").fill_null("")
    calls = (
        events.with_columns(sample=pl.lit(sample))
        .sort("id")
        .select(EVENT_NAME, *SITE_COLUMNS, pl.selectors.by_name(JUNCTION_COLUMNS, require_all=False), callers=callers)
    )
    if len(repeated := calls["call"].filter(calls["id"] == calls["id"].shift())):
        raise InputError(f"two fused calls are named '{repeated[0]}'. Each needs its own ID.")
    return calls


def label(row: pl.Expr) -> pl.Expr:
    """A target's short name, from its row among all the calls."""
    return pl.format("T{}", row + 1)


def samples_of(targets: pl.DataFrame, fused: bool = True) -> pl.Series:
    """Each target's sample, from its call: a spreadsheet may have rewritten a name such as 001 in its own column."""
    return targets["call"].str.extract("^(.*):" if fused else "^()").fill_null("").alias("sample")


def rows_by_name(calls: pl.DataFrame, targets: pl.DataFrame) -> pl.Series:
    """Each target's row among one sample's calls, or null. Its label finds a call that a spreadsheet has rewritten."""
    names = calls.select("call", row=pl.int_range(pl.len()))
    found = targets.select("call").join(names, on="call", how="left", maintain_order="left")["row"]
    if "id" in calls or "target" not in targets:
        return found
    labels = names.filter(pl.col("call").str.contains(NUMBER_LIKE)).select("row", target=label(pl.col("row")))
    return targets.select("target").join(labels, on="target", how="left", maintain_order="left")["row"].fill_null(found)


def rows_by_place(calls: pl.DataFrame, targets: pl.DataFrame) -> pl.Series:
    """As `rows_by_name`, but fusing again renumbers the calls: a target whose name has moved is matched by position."""
    rows = rows_by_name(calls, targets)
    if "id" not in calls or "start" not in targets:
        return rows
    # Both breakpoints must differ, as a spreadsheet may have spoilt one cell.
    moved = (targets["start"] != calls["start"].gather(rows)) & (targets["end"] != calls["end"].gather(rows))
    rows = rows.set(moved.fill_null(False), None)
    lost = targets.with_row_index("index").filter(rows.is_null()).drop_nulls(["chrom", "start", "end", "type"])
    if not len(lost):
        return rows
    own, theirs = match(respell(lost, set(calls["chrom"].unique())), calls)
    return rows.scatter(lost["index"].gather(own), theirs)


def place(targets: pl.DataFrame) -> str:
    """The start of a message about the first of these targets."""
    return f"{targets['place'][0]}: " if "place" in targets.columns and len(targets) else ""


def not_found(lost: pl.DataFrame, count: int) -> InputError:
    return InputError(
        f"{place(lost)}the call '{lost['call'][0]}' is not among the calls ({len(lost)} of {count} targets are not). "
        "Give the input that `select` drew from, and keep the call column as it was written."
    )
