"""The folder that `fuse` writes. Each sample has a VCF, all its candidates, a trace of its records and a summary."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from svweave import __version__
from svweave.callsets.samples import Loaded
from svweave.core.calls import CALL_COLUMNS, TYPES
from svweave.core.errors import InputError
from svweave.fusion import fused_vcf
from svweave.fusion.table import EVENT_COLUMNS, Fusion
from svweave.io.guard import protect
from svweave.io.reference import Reference
from svweave.io.vcf_writer import sort_sites

VCF, CANDIDATES, TRACE, SUMMARY = ".vcf.gz", ".candidates.parquet", ".trace.parquet", ".summary.json"
TEXT_TRACE = ".trace.tsv.gz"  # In folders of release 0.1, whose VCFs hold every candidate.
SAMPLE_FILES = (VCF, f"{VCF}.tbi", f"{VCF}.csi", CANDIDATES, TRACE, TEXT_TRACE, SUMMARY)
UNFINISHED = "UNFINISHED"  # While `fuse` moves files into place, this file lists their samples.

CANDIDATE_COLUMNS = pl.Schema({"sample": pl.String(), "id": pl.String(), **EVENT_COLUMNS})
FATE_COLUMNS = ("caller", "line", "allele", "id", "output_id", "output_filter", "dropped")
RECORD_COLUMNS = ("chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos", "filter", "qual", "genotype")


def candidates_of(fusion: Fusion, contigs: dict[str, int | None], sample: str) -> pl.DataFrame:
    """The events in output order: CANDIDATE_COLUMNS, and `event`, the row in `fusion`."""
    events = sort_sites(fusion.events.with_row_index("event"), contigs)
    ids = pl.format("{}_{}", "type", pl.int_range(1, pl.len() + 1))
    return events.with_columns(sample=pl.lit(sample), id=ids).select(*CANDIDATE_COLUMNS, "event")


def write_sample(
    folder: Path,
    loaded: Loaded,
    fusion: Fusion,
    about: dict[str, Any],
    reference: Reference | None,
    all_candidates: bool,
) -> dict[str, Any]:
    """Write one sample's files, and return its summary, which includes what is known `about` the model."""
    sample = loaded.sample
    candidates = candidates_of(fusion, sample.contigs, sample.name)
    fused_vcf.write_fused_vcf(folder / (sample.name + VCF), candidates, sample, reference, all_candidates)
    # Rounded as in the VCF, so that a target list does not depend on which of the two was read.
    rounded = candidates.drop("sample", "event").with_columns(pl.col("probability", "expectation").round(4))
    _write_parquet(rounded, folder / (sample.name + CANDIDATES))
    _write_parquet(_trace(loaded, fusion, candidates), folder / (sample.name + TRACE))
    tally = {(accepted, kind): count for accepted, kind, count in candidates.group_by("accepted", "type").len().rows()}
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


def _write_parquet(table: pl.DataFrame, path: Path) -> None:
    # Through memory, since polars reports a full disk as an error of its own, without the cause.
    table.write_parquet(buffer := io.BytesIO(), compression="zstd", compression_level=1, statistics=False)
    path.write_bytes(buffer.getbuffer())


def _trace(loaded: Loaded, fusion: Fusion, candidates: pl.DataFrame) -> pl.DataFrame:
    row_of_event = np.empty(len(candidates), np.int64)
    row_of_event[candidates["event"].to_numpy()] = np.arange(len(candidates))
    row_of_call = np.full(len(loaded.sample.calls), -1)
    members = fusion.members.reverse()  # The last write wins, and a call belongs to its first event.
    row_of_call[members["call"].to_numpy()] = row_of_event[members["event"].to_numpy()]
    calls = loaded.trace["call"]
    rows = pl.Series(row_of_call).replace(-1, None).gather(calls)
    output = candidates.select(output_id="id", output_filter=pl.col("filter").fill_null("PASS"))[rows]
    unused = pl.when(pl.col("output_id").is_null()).then(pl.lit("in no fused call"))
    fates = loaded.trace.hstack(output).with_columns(dropped=pl.coalesce("dropped", unused))
    return fates.select(FATE_COLUMNS).hstack(loaded.sample.calls.select(RECORD_COLUMNS)[calls])


def sample_names(folder: Path) -> list[str]:
    """The samples that `fuse` wrote there. Other files, such as a cohort or a filtered copy, do not count."""
    names = sorted(path.name.removesuffix(VCF) for path in folder.iterdir() if path.name.endswith(VCF))
    return [name for name in names if _is_fused(folder, name)]


def has_trace(folder: Path, name: str) -> bool:
    return any((folder / (name + suffix)).exists() for suffix in (TRACE, TEXT_TRACE))


def _is_fused(folder: Path, name: str) -> bool:
    if (folder / (name + SUMMARY)).exists() and has_trace(folder, name):
        return True
    lines = fused_vcf.header_lines(folder / (name + VCF))
    return fused_vcf.PASS_CALLERS_LINE in lines and lines[-1].endswith(f"\tFORMAT\t{name}")


def check_finished(folder: Path) -> None:
    if (folder / UNFINISHED).exists():
        raise InputError(f"{folder}: `sv-weave fuse` was stopped as it put its files in place. Run it again.")


def fused_vcfs(folder: Path) -> list[Path]:
    check_finished(folder)
    if not (names := sample_names(folder)):
        raise InputError(f"{folder}: holds no <sample>{VCF} file from `sv-weave fuse`. Give its --outdir.")
    protect(folder / (name + suffix) for name in names for suffix in SAMPLE_FILES)
    return sorted(folder / (name + VCF) for name in names)


def read_fused(folder: Path) -> pl.DataFrame:
    """Every sample's candidates."""
    return pl.concat(map(read_candidates, fused_vcfs(folder)))


def read_candidates(vcf: Path, columns: Sequence[str] | None = None, *, partial: bool = False) -> pl.DataFrame:
    """A sample's events, rejected ones too, as CANDIDATE_COLUMNS. With `partial`, the VCF alone will do."""
    if (path := _beside(vcf, CANDIDATES)).exists():
        table = _read_parquet(path, columns and ["id", *columns]).with_columns(
            sample=pl.lit(vcf.name.removesuffix(VCF))
        )
    elif partial or fused_vcf.PARTIAL_LINE not in fused_vcf.header_lines(vcf):
        table = fused_vcf.read_fused_vcf(vcf)
    else:
        raise InputError(f"{path}: not there, and {vcf.name} lacks most rejected candidates. Keep the two together.")
    absent = {name: pl.lit(None, kind) for name, kind in CANDIDATE_COLUMNS.items() if name not in table}
    return table.with_columns(**absent).select(columns or CANDIDATE_COLUMNS.names())


def read_trace(vcf: Path) -> pl.DataFrame:
    """A row for each allele that the callers wrote: FATE_COLUMNS, and RECORD_COLUMNS of the call that stands for it."""
    if not (text := _beside(vcf, TEXT_TRACE)).exists():
        return _read_parquet(_beside(vcf, TRACE))
    protect([text])
    table = pl.read_csv(text, separator="\t", quote_char=None, null_values=".", infer_schema=False)
    records = {name: pl.lit(None, CALL_COLUMNS[name]) for name in RECORD_COLUMNS}
    return table.with_columns(pl.col("line", "allele").cast(pl.Int64), **records)


def _beside(vcf: Path, suffix: str) -> Path:
    return vcf.with_name(vcf.name.removesuffix(VCF) + suffix)


def _read_parquet(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    protect([path])
    try:
        table = pl.scan_parquet(path.read_bytes())
        return table.select(pl.selectors.by_name(*set(columns), require_all=False) if columns else pl.all()).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path}: damaged ({error}). Run `sv-weave fuse` again.") from None


def read_summaries(folder: Path) -> list[dict[str, Any]]:
    summaries = []
    for path in filter(Path.exists, (folder / (name + SUMMARY) for name in sample_names(folder))):
        try:
            summaries.append(msgspec.json.decode(path.read_bytes(), type=dict[str, Any]))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: damaged ({error}). Remove that sample's files, and fuse it again.") from None
    return summaries
