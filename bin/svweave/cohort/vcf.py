"""The one writer of the cohort VCF. It streams, because the text grows with sites times samples."""

import errno
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pysam.bcftools

from svweave.cohort.inputs import CohortCalls
from svweave.cohort.merge import Cohort, MergeSettings
from svweave.cohort.reader import read_header, read_sites  # noqa: F401
from svweave.core.errors import InputError
from svweave.io import vcf_writer
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, info_item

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


def parse_part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--part {text}: give a part and the number of parts, from 1/N to N/N.")
    return int(found[1]), int(found[2])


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
        header = "\n".join([*read_header(path), ""])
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
