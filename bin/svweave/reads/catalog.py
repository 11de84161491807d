"""A catalogue of sites: any VCF, with allele frequencies and phased haplotypes when it has them."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from os.path import commonprefix
from pathlib import Path

import numpy as np
import polars as pl

from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import info_text, number
from svweave.callsets.records import parse_records
from svweave.callsets.vcf_text import vcf_chunks
from svweave.core.calls import VARIANT_COLUMNS
from svweave.core.contig_names import Contigs, agree_on_contigs, aliases, respell, used_contigs
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.reads.alleles import pack_carriers

logger = logging.getLogger(__name__)

MAX_RECORDS = 2_000_000
MIN_ALLELE_BP = 20
CHECKED_SITES, CHECKED_BP = 1000, 20
MIN_CHECKED_BP = 10
MAX_MISMATCHED = 0.3
# A frequency that is counted among few haplotypes is drawn towards a typical one, as if by one more haplotype.
TYPICAL_FREQUENCY = 0.3
SAMPLE_GENOTYPE = re.compile(rb"\t([^\t:\r\n]*)")
PANEL_COLUMNS = {"line": pl.UInt32, "allele": pl.UInt32, "copies": pl.Int64, "called": pl.Int64, "carriers": pl.Binary}


@dataclass(frozen=True)
class Catalog:
    # A row for each allele: `id`, `mate_id`, `pos`, `ref`, `alt` and `precise` as written; VARIANT_COLUMNS, where
    # `type` is null if it cannot be genotyped; and `exact`, `frequency` and `carriers`, as in `Allele`.
    alleles: pl.DataFrame
    contigs: Contigs  # The reference's, then any others that the catalogue uses.


def read_catalog(path: Path, reference: Reference) -> Catalog:
    sites, panel = _sites_and_panel(path)
    records = parse_records(path, sites, sites_only=True)
    written = records.table.select(
        "line", "allele", "ref", "alt", pos=pl.col("pos").cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    )
    table = (
        read_calls([records])
        .join(written, on=["line", "allele"])
        .join(panel, on=["line", "allele"], how="left")
        .drop_nulls("pos")
        .sort("line", "allele")
    )
    table = _with_replacements(respell(table, reference.contigs))
    _check_build(path, records.contigs, table, reference)
    others = {name: records.contigs.get(name) for name in used_contigs(table) if name not in reference.contigs}
    contigs = agree_on_contigs([(reference.path, reference.contigs), (path, dict(sorted(others.items())))], ())
    # A VCF cannot be indexed as BCF if it has records beyond the lengths that it declares.
    beyond = table.filter(pl.max_horizontal("pos", "end") > _contig_length(reference))["chrom"].unique()
    contigs |= dict.fromkeys(beyond.filter(beyond.is_in(list(reference.contigs))))

    def own(key: str) -> pl.Expr:
        return number(info_text(key), pl.col("allele").cast(pl.Int64) - 1)

    def counted(copies: pl.Expr, called: pl.Expr) -> pl.Expr:
        return pl.when(called > 0).then((copies + TYPICAL_FREQUENCY) / (called + 1))

    length = pl.max_horizontal(pl.col("end") - pl.col("start"), "size")
    is_usable = pl.col("dropped").is_null() & ~length.is_between(1, MIN_ALLELE_BP - 1).fill_null(False)
    alleles = table.with_columns(
        mate_id=info_text("MATEID"),
        type=pl.when(is_usable).then("type"),
        frequency=pl.coalesce(
            own("AF"), counted(own("AC"), number(info_text("AN"))), counted(pl.col("copies"), pl.col("called"))
        ),
    )
    columns = ["id", "mate_id", "pos", "ref", "alt", "precise", *VARIANT_COLUMNS, "exact", "frequency", "carriers"]
    return Catalog(respell(alleles.select(columns), contigs), contigs)


def _with_replacements(table: pl.DataFrame) -> pl.DataFrame:
    """Add `exact`. An allele that both removes and adds bases gets its whole extent and its added `sequence`."""
    spelled = pl.all_horizontal(pl.col("ref", "alt").str.contains("^[A-Za-z]+$")) & pl.col("type").is_in(["DEL", "INS"])
    table = table.with_columns(exact=spelled.fill_null(False) & pl.col("precise"))
    rows = table.select(pl.arg_where(pl.col("exact") & pl.all_horizontal(pl.col("ref", "alt").str.len_bytes() > 1)))
    if rows.is_empty():
        return table
    trimmed = [_trimmed(*row) for row in table.select("pos", "ref", "alt")[rows.to_series()].iter_rows()]
    return table.with_columns(
        table[name].scatter(rows.to_series(), list(values))
        for name, values in zip(("start", "end", "sequence"), zip(*trimmed, strict=True), strict=True)
    )


def _trimmed(pos: int, ref: str, alt: str) -> tuple[int, int, str]:
    ref, alt = ref.upper(), alt.upper()
    tail = len(commonprefix([ref[:0:-1], alt[:0:-1]]))  # noqa: RUF071
    head = len(commonprefix([ref[: len(ref) - tail], alt[: len(alt) - tail]]))  # noqa: RUF071
    return pos - 1 + head, pos - 1 + len(ref) - tail, alt[head : len(alt) - tail]


def _sites_and_panel(path: Path) -> tuple[bytes, pl.DataFrame]:
    """The text without its sample columns, which may be too many to hold, and PANEL_COLUMNS from those."""
    sites, rows, samples = [], [], 0
    for line_number, line in enumerate(_lines(path), 1):
        fields = line.split(b"\t", 8)
        sites.append(b"\t".join(fields[:8]))
        if line.startswith(b"#CHROM"):
            samples = line.rstrip().count(b"\t") - 8
        elif samples > 0 and len(fields) >= 8 and not line.startswith(b"#") and line.strip():
            if line.count(b"\t") < samples + 8:
                raise InputError(
                    f"{path}, line {line_number}: the record lacks some of the header's samples. The file may be "
                    "truncated. Copy or make it again."
                )
            has_frequency = b";AF=" in b";" + fields[7]
            if fields[8].startswith(b"GT") and (b"|" in fields[8] or not has_frequency):
                counted = _count_alleles(SAMPLE_GENOTYPE.findall(fields[8])[:samples], fields[4].count(b",") + 1)
                rows += [(line_number, *row) for row in counted]
        if len(sites) > MAX_RECORDS:
            raise InputError(f"{path}: over the limit of {MAX_RECORDS:,} records. Keep only structural variants.")
    return b"\n".join(sites), pl.DataFrame(rows, PANEL_COLUMNS, orient="row")


def _lines(path: Path) -> Iterator[bytes]:
    unfinished = b""
    for chunk in vcf_chunks(path):
        *lines, unfinished = (unfinished + chunk).split(b"\n")
        yield from lines
    yield unfinished


def _count_alleles(genotypes: list[bytes], alleles: int) -> Iterator[tuple[int, int, int, bytes | None]]:
    """Each ALT allele's number, its copies, the called haplotypes and, if the record is phased, its carriers."""
    first, second, unphased = np.frombuffer(b"".join(map(_coded, genotypes)), np.int16).reshape(-1, 3).T
    haplotypes = np.concatenate([first, second])
    called, is_phased = int(np.count_nonzero(haplotypes >= 0)), not unphased.any()
    for allele in range(1, alleles + 1):
        carried = haplotypes == allele
        yield allele, int(np.count_nonzero(carried)), called, pack_carriers(carried) if is_phased else None


@cache
def _coded(genotype: bytes) -> bytes:
    """Three 16-bit numbers: the allele of each haplotype, or -1, and whether they differ without being phased."""
    texts = [*re.split(b"[/|]", genotype.strip().lstrip(b"/|")), b""][:2]
    first, second = (int(text) if text.isdigit() and len(text) < 5 else -1 for text in texts)
    return np.array([first, second, b"/" in genotype and first != second], np.int16).tobytes()


def _contig_length(reference: Reference) -> pl.Expr:
    return pl.col("chrom").replace_strict(reference.contigs, default=-1, return_dtype=pl.Int64)


def _check_build(path: Path, declared: Contigs, table: pl.DataFrame, reference: Reference) -> None:
    sites = table.filter(pl.col("pos").is_between(1, _contig_length(reference)))
    if len(table) and sites.is_empty():
        raise InputError(f"{path}: none of its sites is within {reference.path}. Give a catalogue of the same genome.")
    compared = mismatched = 0
    with reference.open() as fasta:
        for chrom, pos, ref in sites.gather_every(len(sites) // CHECKED_SITES + 1).select("chrom", "pos", "ref").rows():
            pairs = zip(ref.upper(), fasta.fetch(chrom, pos - 1, pos - 1 + CHECKED_BP).upper(), strict=False)
            differing = [one != other for one, other in pairs if one in "ACGT" and other in "ACGT"]
            compared, mismatched = compared + len(differing), mismatched + sum(differing)
    if compared >= MIN_CHECKED_BP and mismatched > MAX_MISMATCHED * compared:
        raise InputError(
            f"{path}: {mismatched / compared:.0%} of its REF bases differ from {reference.path}. "
            "These are different genome builds: give a catalogue made against this reference."
        )
    # Builds differ in length by a few percent. A reference may be cut down to part of a contig, if REF confirms it.
    shortened = {
        name
        for name, spelling in aliases(declared, reference.contigs).items()
        if compared >= MIN_CHECKED_BP and (reference.contigs[spelling] or 0) < 0.9 * (declared[name] or 0)
    }
    whole = {name: length for name, length in declared.items() if name not in shortened}
    agree_on_contigs([(reference.path, reference.contigs), (path, whole)], ())
    if outside := len(table) - len(sites):
        logger.warning(f"{outside:,} of the {len(table):,} alleles of {path} lie outside {reference.path}.")
