"""The folder that `fuse` writes: for each sample a VCF of all candidates, a trace of its records, and a summary."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import deflate
import msgspec
import numpy as np
import polars as pl

from svweave import __version__
from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import info_text, number
from svweave.callsets.records import read_records
from svweave.callsets.samples import Loaded
from svweave.core.calls import TYPES
from svweave.core.errors import InputError
from svweave.fusion.table import EVENT_COLUMNS, Fusion
from svweave.io import vcf_writer
from svweave.io.guard import protect
from svweave.io.output import VCF_INDEX_SUFFIXES, inert, staged_folder
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, declare_filter, info_item

VCF, TRACE, SUMMARY = ".vcf.gz", ".trace.tsv.gz", ".summary.json"
SUPERSEDED = "superseded"
UNFINISHED = "UNFINISHED"  # A file that is there while one run takes the place of another.
MAX_QUAL = 60.0
EVENT_ID = pl.format("{}_{}", "type", pl.int_range(1, pl.len() + 1))  # Of sorted events.
FUSED_LINES = (
    declare_filter("LowScore", "The model's score is below its threshold"),
    declare_filter("FewCallers", "Unscored, and passed by too few callers"),
    declare("INFO", "PROB", "1", "Float", "Probability that the variant is real; QUAL is the same on the Phred scale"),
    declare("INFO", "EXPECTATION", "1", "Float", "FusorSV's expectation, which ranks calls and is no probability"),
    declare("INFO", "UNSCORED", "0", "Flag", "The model's truth had no variants of this kind"),
    declare("INFO", "CALLERS", ".", "String", "Callers with a record in this event, percent-encoded"),
    declare("INFO", "PASS_CALLERS", ".", "String", "Callers whose record was PASS, percent-encoded"),
    declare("INFO", "NCALLERS", "1", "Integer", "Number of CALLERS"),
)


def write_fused(
    folder: Path, loaded: Loaded, fusion: Fusion, about: dict[str, Any], reference: Reference | None
) -> dict[str, Any]:
    """Write one sample's files, and return its summary, which includes what is known `about` the model."""
    sample = loaded.sample
    sites = fusion.sites.with_row_index("event").with_columns(
        fusion.spell("callers", lambda names: f";NCALLERS={len(names)}{_list_item('CALLERS', names)}"),
        fusion.spell("pass_callers", lambda names: _list_item("PASS_CALLERS", names)),
    )
    events = vcf_writer.sort_sites(sites, sample.contigs)
    records = _records(vcf_writer.with_site_columns(events, reference))
    vcf_writer.write_single_sample(folder / (sample.name + VCF), records, sample.contigs, FUSED_LINES, sample.name)
    trace = vcf_writer.as_lines(_trace(loaded, fusion, records), header=True)
    (folder / (sample.name + TRACE)).write_bytes(deflate.gzip_compress(trace, 1))
    tally = {(accepted, kind): count for accepted, kind, count in events.group_by("accepted", "type").len().rows()}
    summary = {
        "sample": sample.name,
        "version": __version__,
        **about,
        "callers": {name: loaded.counts[name] for name in sample.callers},
        "accepted": {kind: tally.get((True, kind), 0) for kind in TYPES},
        "rejected": {kind: tally.get((False, kind), 0) for kind in TYPES},
    }
    (folder / (sample.name + SUMMARY)).write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    return summary


def _records(events: pl.DataFrame) -> pl.DataFrame:
    probability = pl.col("probability")
    unscored = probability.is_null() & pl.col("expectation").is_null()
    return events.with_columns(
        ID=EVENT_ID,
        QUAL=(-10 * (1 - probability).log10()).abs().clip(upper_bound=MAX_QUAL).round(2),
        FILTER=pl.when("accepted")
        .then(pl.lit("PASS"))
        .when(unscored)
        .then(pl.lit("FewCallers"))
        .otherwise(pl.lit("LowScore")),
        INFO=pl.concat_str(
            "INFO",
            info_item("PROB", probability.round(4)),
            info_item("EXPECTATION", pl.col("expectation").round(4)),
            pl.when(unscored).then(pl.lit(";UNSCORED")),
            "callers",
            "pass_callers",
            ignore_nulls=True,
        ),
        FORMAT=pl.lit("GT"),
        SAMPLE=pl.col("genotype").cast(pl.String).fill_null("./."),
    )


def _list_item(key: str, names: list[str]) -> str:
    return f";{key}={','.join(map(vcf_writer.escape, names))}" if names else ""


def _trace(loaded: Loaded, fusion: Fusion, records: pl.DataFrame) -> pl.DataFrame:
    row_of_event = np.empty(len(records), np.int64)
    row_of_event[records["event"].to_numpy()] = np.arange(len(records))
    row_of_call = np.full(len(loaded.sample.calls), -1)
    members = fusion.members.reverse()  # The last write wins, and a call belongs to its first event.
    row_of_call[members["call"].to_numpy()] = row_of_event[members["event"].to_numpy()]
    rows = pl.Series(row_of_call).replace(-1, None).gather(loaded.trace["call"])
    output = records.select(output_id="ID", output_filter="FILTER")[rows]
    unused = pl.when(pl.col("output_id").is_null()).then(pl.lit("in no fused call"))
    texts = inert(loaded.trace.select("caller", "id"))
    return loaded.trace.with_columns(*texts, *output).select(
        "caller", "line", "allele", "id", "output_id", "output_filter", dropped=pl.coalesce("dropped", unused)
    )


@contextmanager
def replacing_run(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield where to write a run, and a list that ends up with the earlier run's samples that were set aside."""
    others: list[str] = []
    with staged_folder(folder) as partial:
        yield partial, others
        (folder / UNFINISHED).touch()
        others += _set_aside_others(folder, _sample_names(partial))
    (folder / UNFINISHED).unlink(missing_ok=True)


def _sample_names(folder: Path) -> set[str]:
    return {path.name.removesuffix(SUMMARY) for path in folder.glob(f"*{SUMMARY}")}


def _set_aside_others(folder: Path, samples: set[str]) -> list[str]:
    """Move an earlier run's other samples into a subfolder, so that runs never mix. Return their names."""
    others = [name for name in sorted(_sample_names(folder) - samples) if (folder / (name + TRACE)).exists()]
    for name in others:
        (folder / SUPERSEDED).mkdir(exist_ok=True)
        for suffix in (VCF, *(VCF + index for index in VCF_INDEX_SUFFIXES), TRACE, SUMMARY):
            if (path := folder / (name + suffix)).exists():
                path.replace(folder / SUPERSEDED / path.name)
    return others


def check_finished(folder: Path) -> None:
    if (folder / UNFINISHED).exists():
        raise InputError(f"{folder}: `sv-weave fuse` was stopped as it put its files in place. Run it again.")


def fused_vcfs(folder: Path) -> list[Path]:
    check_finished(folder)
    if not (paths := sorted(path for path in folder.iterdir() if path.name.endswith(VCF))):
        raise InputError(f"{folder}: holds no <sample>{VCF} file. Give the --outdir of `sv-weave fuse`.")
    protect(paths)
    return paths


def read_fused(folder: Path) -> pl.DataFrame:
    """Every sample's events, rejected ones too: `sample`, `id` and EVENT_COLUMNS."""
    return pl.concat(map(read_candidates, fused_vcfs(folder)))


def read_candidates(path: Path) -> pl.DataFrame:
    """The events of the sample whose fused VCF is `path`, rejected ones too: `sample`, `id` and EVENT_COLUMNS."""
    records = read_records(path)
    table = read_calls([records]).sort("line").with_columns(callers=info_text("CALLERS"))
    if len(foreign := table.filter(pl.col("callers").is_null() | pl.col("dropped").is_not_null())):
        raise InputError(
            f"{path}, line {foreign['line'][0]}: not a record that `sv-weave fuse` wrote. Move the file away."
        )
    return table.with_columns(
        sample=pl.lit(records.sample or path.name.removesuffix(VCF)),
        accepted="passed",
        probability=number(info_text("PROB")),
        expectation=number(info_text("EXPECTATION")),
        callers=decode_names(table["callers"]),
        pass_callers=decode_names(table.select(info_text("PASS_CALLERS")).to_series()),
    ).select("sample", "id", *EVENT_COLUMNS)


def decode_names(texts: pl.Series) -> pl.Series:
    distinct = texts.fill_null("").unique()
    names = pl.Series(
        [[unquote(name) for name in text.split(",") if name] for text in distinct], dtype=pl.List(pl.String)
    )
    return names[texts.fill_null("").cast(pl.Enum(distinct)).to_physical()]


def read_summaries(folder: Path) -> list[dict[str, Any]]:
    summaries = []
    for path in sorted(folder.glob(f"*{SUMMARY}")):
        try:
            summaries.append(msgspec.json.decode(path.read_bytes(), type=dict[str, Any]))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: damaged ({error}). Run `sv-weave fuse` again.") from None
    return summaries
