"""The cohort VCF, which is written and read as a stream: its text grows with sites times samples."""

import errno
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import polars as pl
import pysam.bcftools
from isal import igzip, isal_zlib

from svweave.callsets.call_files import read_calls
from svweave.callsets.records import read_records
from svweave.cohort.inputs import CohortCalls
from svweave.cohort.merge import Cohort, MergeSettings
from svweave.core.contig_names import Contigs
from svweave.core.errors import InputError
from svweave.io import vcf_writer
from svweave.io.compressed import has_end_marker
from svweave.io.reference import Reference
from svweave.io.vcf_writer import SITE_COLUMNS, declare, info_item

CHUNK_BYTES = 8 << 20
FILLS = {"reference": "0/0", "unknown": "./."}
COHORT_LINES = (
    declare("INFO", "AC", "A", "Integer", "Alternate alleles in called genotypes"),
    declare("INFO", "AN", "1", "Integer", "Alleles in called genotypes"),
    declare("INFO", "AF", "A", "Float", "AC divided by AN"),
    declare("INFO", "CARRIERS", "1", "Integer", "Samples with a call here, whether or not it has a genotype"),
    declare("INFO", "CALLERS", ".", "String", "Callers behind any sample's call, percent-encoded"),
    declare("FORMAT", "NC", "1", "Integer", "Number of callers behind this sample's call; absent with no call"),
    declare("FORMAT", "PR", "1", "Float", "Probability that this sample's call is real"),
)
PART_LINE = re.compile(r"^##cohortPart=(\d+)/(\d+) last_position=(\d+)\n", re.MULTILINE)


def cohort_header(calls: CohortCalls, settings: MergeSettings, missing: str, part: tuple[int, int] | None) -> bytes:
    merge = f"min_overlap={settings.min_overlap} max_distance={settings.max_distance_bp} missing={missing}"
    lines = [*COHORT_LINES, f"##cohortMerge=calls={calls.count} {merge}"]
    if part:
        lines.append(f"##cohortPart={part[0]}/{part[1]} last_position={calls.last_position}")
    return vcf_writer.header(calls.contigs, lines, [file.name for file in calls.samples]).encode()


def cohort_text(cohort: Cohort, calls: CohortCalls, missing: str, reference: Reference | None) -> Iterator[bytes]:
    """The records, in chunks. A sample with no call is only a genotype, so runs of them are slices of one string."""
    samples, fill = len(calls.samples), f"\t{FILLS[missing]}".encode()
    sites = vcf_writer.sort_sites(cohort.sites.with_row_index("site"), calls.contigs).with_row_index("row")
    filled_alleles = 2 * (samples - pl.col("carriers").cast(pl.Int64)) if missing == "reference" else 0
    sites = vcf_writer.with_site_columns(sites.with_columns(pl.col("called_alleles") + filled_alleles), reference)
    carriers = cohort.carriers.with_columns(row=sites["site"].arg_sort().gather(cohort.carriers["site"]))
    pieces = (
        pl.concat(
            [
                sites.select("row", column=pl.lit(-1, pl.Int64), text=_site_text()),
                carriers.select("row", column=pl.col("sample").cast(pl.Int64), text=_carrier_text()),
                sites.select("row", column=pl.lit(samples, pl.Int64), text=pl.lit("\n")),
            ]
        )
        .sort("row", "column")
        .select("text", gap_bytes=(-pl.col("column").diff(-1) - 1).clip(0).fill_null(0) * len(fill))
    )
    gap = pl.lit(fill * samples).bin.head(pl.col("gap_bytes")).cast(pl.String)
    chunk = (pl.col("text").str.len_bytes() + pl.col("gap_bytes")).cum_sum() // CHUNK_BYTES
    for own in pieces.with_columns(chunk=chunk).partition_by("chunk"):
        yield own.select(pl.concat_str("text", gap).str.join().cast(pl.Binary)).item()


def _site_text() -> pl.Expr:
    alternate, called = pl.col("alternate_alleles"), pl.col("called_alleles")
    info = pl.concat_str(
        "INFO",
        info_item("AC", alternate),
        info_item("AN", called),
        info_item("AF", (alternate / called).fill_nan(None).round_sig_figs(6)),
        info_item("CARRIERS", pl.col("carriers")),
        info_item("CALLERS", pl.col("callers")),
        ignore_nulls=True,
    )
    return pl.format("{}\t{}\t{}\t{}\t{}\t.\tPASS\t{}\tGT:NC:PR", "CHROM", "POS", "id", "REF", "ALT", info)


def _carrier_text() -> pl.Expr:
    return pl.concat_str(
        pl.lit("\t") + pl.col("genotype").cast(pl.String).fill_null("./."),
        pl.col("callers").str.count_matches(",", literal=True).fill_null(0) + 1,
        "probability",
        separator=":",
        ignore_nulls=True,
    )


def join_parts(paths: Sequence[Path], out: Path) -> None:
    """Put together the outputs of `cohort --part`, copying their compressed blocks as they are."""
    header, parts, last_position = _check_parts(paths)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        first = Path(folder) / "header.vcf.gz"
        with vcf_writer.indexed_vcf(first, 0) as write:
            write(header.encode())
        files = (str(path.absolute()) for path in (first, *parts))
        try:
            pysam.bcftools.concat("--naive-force", "--output", str(out), *files, catch_stdout=False)
        except pysam.SamtoolsError as error:
            raise OSError(errno.EIO, f"cannot be joined ({error}). Check the parts and the disk", out.name) from None
    vcf_writer.index_vcf(out, last_position)


def _check_parts(paths: Sequence[Path]) -> tuple[str, list[Path], int]:
    """The header that the parts share, the parts in order, and their last position."""
    parts: dict[int, Path] = {}
    shared = None
    for path in paths:
        lines = takewhile(lambda line: line.startswith(b"#"), _lines(path))
        header = b"".join(lines).decode(errors="replace")
        if not (found := PART_LINE.search(header)):
            raise InputError(f"{path}: not a part of a cohort. Give the outputs of `sv-weave cohort --part I/N`.")
        own = PART_LINE.sub("", header), int(found[2]), int(found[3])
        if own != (shared := shared or own):
            raise InputError(f"{path}: made from other inputs or options than {paths[0]}. Make all parts alike.")
        if parts.setdefault(int(found[1]), path) is not path:
            raise InputError(f"{path}: part {found[1]} is given twice. Give each part once.")
    assert shared
    header, count, last_position = shared
    if absent := [number for number in range(1, count + 1) if number not in parts]:
        raise InputError(f"part {absent[0]} of {count} is missing. Make it with `cohort --part {absent[0]}/{count}`.")
    return header, [parts[number] for number in sorted(parts)], last_position


@dataclass(frozen=True)
class Sites:
    meta: list[str]  # The header's ## lines.
    samples: list[str]
    contigs: Contigs
    table: pl.DataFrame  # The reader's table, in the file's order, with the first eight columns as `text`.


def read_sites(path: Path, keep_genotypes: Callable[[bytes], object] = len) -> Sites:
    """The sites of a VCF that sv-weave wrote. Each record's text from FORMAT on goes to `keep_genotypes`, in order."""
    header, texts = [], []
    for line in _lines(path):
        if line.startswith(b"#"):
            header.append(line.decode(errors="replace").rstrip("\r\n"))
        else:
            *columns, genotypes = line.split(b"\t", len(SITE_COLUMNS))
            texts.append(b"\t".join(columns).decode(errors="replace"))
            keep_genotypes(genotypes)
    if not any(line.startswith("##source=sv-weave") for line in header):
        raise InputError(f"{path}: not a VCF that sv-weave wrote. Give the output of `sv-weave cohort`.")
    *meta, names = header
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in (*meta, "#" + "\t".join(SITE_COLUMNS), *texts))
        file.flush()
        try:
            records = replace(read_records(Path(file.name)), path=path)
        except InputError as error:
            raise InputError(str(error).replace(file.name, str(path))) from None
    table = read_calls([records]).sort("line")
    if len(table) != len(texts) or table["dropped"].is_not_null().any():
        raise InputError(f"{path}: has records that sv-weave did not write. Give the output of `sv-weave cohort`.")
    samples = names.split("\t")[len(SITE_COLUMNS) + 1 :]
    return Sites(meta, samples, records.contigs, table.with_columns(text=pl.Series(texts, dtype=pl.String)))


def _lines(path: Path) -> Iterator[bytes]:
    _check_whole(path)
    try:
        with igzip.open(path) as file:
            yield from file
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{path}: the file is truncated or damaged ({error}). Copy or make it again.") from None


def _check_whole(path: Path) -> None:
    with path.open("rb") as file:
        if not has_end_marker(file):
            raise InputError(f"{path}: not a whole bgzipped VCF. Give the file as sv-weave wrote it.")
