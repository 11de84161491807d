"""Split a caller's file into text columns, with one row for each ALT allele of each record.

htslib reads only BCF here: on callers' text it stops at harmless faults and silently changes END.
"""

import codecs
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from svweave.callsets.native import COLUMNS, choose_sample, native_to_vcf
from svweave.core.contigs import UNKNOWN_LENGTH
from svweave.core.errors import InputError
from svweave.io.compressed import read_bytes

MAX_ALLELES = 1000
FIXED = ("chrom", "pos", "id", "ref", "alt", "qual", "filter", "info")
CONTIG_LINE = re.compile(r"^##contig=<(?:.*?,)??ID=([^,>\r\n]+)(?:.*?,length=([0-9]{1,12})\b)?", re.MULTILINE)
COLUMN_LINE = re.compile(rb"#CHROM(?<![^\n]#CHROM).*")  # At a line's start; with ^, the search is far slower.
# Merging one sample's per-type files repeats its column, as `2:NAME` (bcftools) or `del_NAME` (vcf-merge).
REPEAT_PREFIX = re.compile(r"^([0-9]+:|(del|dup|inv|ins|tra|bnd)_)", re.IGNORECASE)


@dataclass(frozen=True)
class Records:
    path: Path
    sample: str | None  # As the file names it.
    contigs: dict[str, int | None]  # As the header declares them.
    # FIXED, `format`, this sample's `values`, `line`, `allele` (from 1), `alleles`, and `joint`: other samples too.
    table: pl.DataFrame


def read_records(path: Path, sample: str | None = None, *, sites_only: bool = False) -> Records:
    """`sites_only` ignores every sample column, as for a catalogue."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"BCF"):
        data = _bcf_as_text(path)
    if not (found := COLUMN_LINE.search(data)):
        data = _native_as_vcf(path, data, sample)
    header_end, columns_end = found.span() if found else (0, data.index(b"\n"))
    header, names = (
        data[:header_end].decode(errors="replace"),
        data[header_end:columns_end].decode(errors="replace").rstrip().split("\t"),
    )
    _check_header(path, header, names)
    name, columns, joint = _sample_columns(path, [] if sites_only else names[9:], sample)
    # A file that was cut short may still hold this sample's column on its last line.
    if joint and (tail := data[data.rfind(b"\n") + 1 :]).strip() and tail.count(b"\t") < len(names) - 1:
        raise _short_record(path, data.count(b"\n") + 1)
    skipped = header.count("\n")
    table = _split_columns(path, data, skipped, columns, first_line=skipped + 2 if found else 1)
    first, last = header.find("##contig="), header.rfind("##contig=")
    contigs = _declared_contigs(header[max(first - 1, 0) : header.find("\n", last)]) if first >= 0 else {}
    table = _split_alleles(path, table, columns, joint)
    return Records(path, name if found else None, contigs, table)


@lru_cache(maxsize=8)
def _declared_contigs(lines: str) -> dict[str, int | None]:
    """Most files of a run declare the same thousands of contigs, and share the result."""
    lengths = ((contig, int(length or 0)) for contig, length in CONTIG_LINE.findall(lines))
    return {contig: length if 0 < length < UNKNOWN_LENGTH else None for contig, length in lengths}


def _bcf_as_text(path: Path) -> bytes:
    import pysam

    pysam.set_verbosity(0)
    try:
        with pysam.VariantFile(str(path)) as bcf:
            return (str(bcf.header) + "".join(map(str, bcf))).encode()
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: the BCF is truncated or damaged ({error}). Copy or make it again.") from None


def _native_as_vcf(path: Path, data: bytes, sample: str | None) -> bytes:
    if not data.strip():
        raise InputError(
            f"{path}: the file is empty, as when a caller crashes. Run it again, leave its row out if it did not run, "
            "or give a VCF header with no records if it saw nothing."
        )
    lines = native_to_vcf(path, data.decode(errors="replace"), sample)
    if lines is None:
        raise InputError(
            f"{path}: no #CHROM line, and not a caller's table that sv-weave knows. Give the caller's VCF or BCF, "
            "as UTF-8 text with its header and Unix or Windows line ends."
        )
    return "\n".join(["\t".join(COLUMNS), *lines, ""]).encode()


def _check_header(path: Path, header: str, names: list[str]) -> None:
    if stray := re.search(r"\n[^#\s]", "\n" + header):
        line = header.count("\n", 0, stray.start()) + 1
        raise InputError(f"{path}, line {line}: text before the #CHROM line must start with ##. Move or remove it.")
    if [name.strip().upper() for name in names[:8]] != COLUMNS[:8] or any("\r" in name for name in names):
        line = header.count("\n") + 1
        raise InputError(f"{path}, line {line}: expected the columns {' '.join(COLUMNS[:8])}, separated by tabs.")


def _sample_columns(path: Path, names: list[str], sample: str | None) -> tuple[str | None, list[int], bool]:
    """The sample's name, its column numbers, and whether the file has other samples."""
    plain, given = [REPEAT_PREFIX.sub("", name) for name in names], set(names)
    # Prefixes alone do not show a repeat: `1:A` and `2:A` may be two samples unless `A` is there too.
    owners = [short if short in given else name for name, short in zip(names, plain, strict=True)]
    distinct = sorted(set(owners))
    if len(distinct) < 2:
        return (distinct[0] if distinct else None), list(range(9, 9 + len(names))), False
    chosen = choose_sample(path, distinct, sample)
    return chosen, [9 + index for index, owner in enumerate(owners) if owner == chosen], True


def _split_columns(path: Path, data: bytes, skipped: int, columns: list[int], first_line: int) -> pl.DataFrame:
    names = [*FIXED, "format", *map(str, range(9, max(columns, default=8) + 1))]
    last = str(columns[-1]) if columns else "info"
    # Read from the #CHROM line, which tells the parser how many columns there are however short the first record is.
    table = (
        pl.scan_csv(
            data,
            skip_lines=skipped,
            has_header=False,
            schema=dict.fromkeys(names, pl.String),
            separator="\t",
            quote_char=None,
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
            encoding="utf8" if data.isascii() else "utf8-lossy",
        )
        .select(*FIXED, "format", *map(str, columns))
        .with_columns(pl.col(last).str.strip_chars_end(" "))
        .collect()
        .slice(1)
        .with_row_index("line", first_line)
    )
    if not table[last].has_nulls() and not table["chrom"].has_nulls():
        return table
    blank = pl.all_horizontal(pl.col(FIXED).str.strip_chars().fill_null("") == "")
    table = table.filter(~blank & ~pl.col("chrom").str.starts_with("##").fill_null(False))
    if len(short := table.filter(pl.col(last).is_null() | pl.col("chrom").is_null())):
        raise _short_record(path, short["line"][0])
    return table


def _short_record(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the record lacks some of the header's columns. The file may be truncated, or "
        "separated by spaces instead of tabs. Copy or make it again."
    )


def _split_alleles(path: Path, table: pl.DataFrame, columns: list[int], joint: bool) -> pl.DataFrame:
    """One row for each allele, with the values of the first column that carries it, or else has a genotype."""
    allele = alleles = pl.lit(1, pl.UInt32)
    if table["alt"].str.contains(",", literal=True).any():
        table = table.with_columns(pl.col("alt").fill_null("").str.split(","))
        table = table.with_columns(alleles=pl.col("alt").list.len())
        if len(lines := table["line"].filter(table["alleles"] > MAX_ALLELES)):
            raise InputError(f"{path}, line {lines[0]}: over the limit of {MAX_ALLELES:,} ALT alleles. Split it.")
        numbers = pl.int_ranges(1, pl.col("alleles") + 1, dtype=pl.UInt32)
        table = table.with_columns(allele=numbers).explode("alt", "allele").with_columns(pl.col("alt").replace("", "."))
        allele, alleles = pl.col("allele"), pl.col("alleles")
    cells = [pl.col(str(column)) for column in columns] or [pl.lit(None, pl.String)]
    if len(cells) > 1:
        genotypes = [cell.str.split_exact(":", 0).struct[0].str.replace_all("|", "/", literal=True) for cell in cells]
        wanted = pl.format("/{}/", allele)
        carrying = [pl.format("/{}/", text).str.contains(wanted, literal=True) for text in genotypes]
        typed = [text.str.strip_chars("./") != "" for text in genotypes]
        cells = [pl.when(test).then(cell) for test, cell in zip(carrying + typed, cells * 2, strict=True)] + cells
    return table.select(
        *FIXED, "format", "line", allele=allele, alleles=alleles, values=pl.coalesce(cells), joint=joint
    )
