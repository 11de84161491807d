"""Split a caller's file into text columns, with one row for each ALT allele of each record."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

import polars as pl

from svweave.callsets.native import native_to_vcf
from svweave.callsets.sample_names import SampleNames
from svweave.callsets.vcf_text import read_text
from svweave.core.calls import MAX_CALLERS
from svweave.core.contigs import UNKNOWN_LENGTH
from svweave.core.errors import InputError

MAX_ALLELES = 1000
FIXED = ("chrom", "pos", "id", "ref", "alt", "qual", "filter", "info")
TITLES = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
CONTIG_LINE = re.compile(r"^##contig=<(?:.*?,)??ID=([^,>\r\n]+)(?:.*?,length=([0-9]{1,12})\b)?", re.MULTILINE)
# At a line's start; with ^, the search is far slower. A BED file may have a #CHROM line too, with START or END.
COLUMN_LINE = re.compile(rb"#CHROM(?<![^\n]#CHROM)(?![ \t]+(?i:\w*START|POS[ \t]+END)\b).*")
# Merging one sample's per-type files repeats its column, as `2:NAME` (bcftools) or `del_NAME` (vcf-merge).
REPEAT_PREFIX = re.compile(r"^([0-9]+:|(del|dup|inv|ins|tra|bnd)_)", re.IGNORECASE)


@dataclass(frozen=True)
class Records:
    path: Path
    sample: str | None  # As the file names it.
    contigs: dict[str, int | None]  # As the header declares them.
    # FIXED, `format`, this sample's `values`, `line`, `allele` (from 1), `alleles`, and `joint`: other samples too.
    table: pl.DataFrame
    header: str = ""  # The ## lines.
    caller: str = ""  # As a sample sheet names it.

    def meta(self, key: str) -> str:
        """The value of the first `##key=` line, or else nothing."""
        found = re.search(rf"##{key}=(.*)", self.header)
        return found[1].strip() if found else ""


def read_records(path: Path, sample: str | None = None, *, sites_only: bool = False) -> Records:
    """`sites_only` ignores every sample column, as for a catalogue."""
    return parse_records(path, read_text(path), sample, sites_only=sites_only)


def parse_records(path: Path, data: bytes, sample: str | None = None, *, sites_only: bool = False) -> Records:
    return _Vcf(path, data, sample, sites_only=sites_only).records(sample)


@dataclass
class RecordReader:
    """`read_records` for a run, which parses a joint-called VCF twice at most, however many samples are taken from it.

    The first sample parses only its own column. The second parses them all, and they are kept until each is taken.
    Safe to share between threads.
    """

    _unread: dict[Path, set[str]] = field(default_factory=dict)  # The samples of each joint file.
    _parsed: "dict[Path, _Vcf]" = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    def read(self, path: Path, sample: str) -> Records:
        with self._lock:
            if path in self._unread and path not in self._parsed:
                self._parsed[path] = _Vcf(path, read_text(path), sample, all_samples=True)
                if len(self._parsed) > MAX_CALLERS + 1:  # More than a sample can have: the oldest is done with.
                    del self._parsed[next(iter(self._parsed))]
            vcf = self._parsed.get(path)
        vcf = vcf or _Vcf(path, read_text(path), sample)
        records = vcf.records(sample)
        if len(vcf.columns) > 1:
            with self._lock:
                if path not in self._unread:
                    self._unread[path] = set(vcf.columns)
                self._unread[path].discard(records.sample or "")
                if not self._unread[path]:
                    self._parsed.pop(path, None)
                    del self._unread[path]
        return records


class _Vcf:
    """A file's header, and its records with the columns of one sample or of all."""

    def __init__(
        self, path: Path, data: bytes, sample: str | None, *, sites_only: bool = False, all_samples: bool = False
    ) -> None:
        found = COLUMN_LINE.search(data)
        header = data[: found.start()].decode(errors="replace") if found else ""
        skipped = header.count("\n")
        if found:
            titles = _titles(path, header, found[0].decode(errors="replace"), data[found.end() : found.end() + 2**16])
            if found[0].count(b"\t") < len(titles) - 1:
                data = data[: found.start()] + "\t".join(titles).encode() + data[found.end() :]
        else:
            titles = [*TITLES, ""]
            data = "\n".join(["\t".join(TITLES) + "\t.", *native_to_vcf(path, data, sample), ""]).encode()
        self.columns = _sample_columns([] if sites_only else titles[9:])
        self._names = SampleNames(path, self.columns)
        # A file that was cut short may still hold this sample's column on its last line.
        tail = data[data.rfind(b"\n") + 1 :] if len(self.columns) > 1 else b""
        if tail.strip() and tail.count(b"\t") < len(titles) - 1:
            raise _short_record(path, data.count(b"\n") + 1)
        wanted = range(9, len(titles)) if all_samples else self.columns.get(self._names.choose(sample), [])
        table = _split_alleles(
            path, _split_columns(data, found.start() if found else 0, skipped, wanted, skipped + 2 if found else 1)
        )
        first, last = header.find("##contig="), header.rfind("##contig=")
        contigs = _declared_contigs(header[max(first - 1, 0) : header.find("\n", last)]) if first >= 0 else {}
        self._all = Records(path, None, contigs, table, header)

    def records(self, sample: str | None) -> Records:
        name, table = self._names.choose(sample), self._all.table
        columns = [str(column) for column in self.columns.get(name, [])]
        table = table[[*FIXED, "format", "line", "allele", "alleles", *columns]]
        for column in ("chrom", columns[-1] if columns else "info"):
            if table[column].has_nulls():
                raise _short_record(self._all.path, table["line"].filter(table[column].is_null())[0])
        empty = [pl.col(name).fill_null(".") for name in FIXED if table[name].has_nulls()]
        table = table.with_columns(*empty, values=_own_values(columns), joint=len(self.columns) > 1).drop(columns)
        return replace(self._all, sample=name or None, table=table)


@lru_cache(maxsize=8)
def _declared_contigs(lines: str) -> dict[str, int | None]:
    """Most files of a run declare the same thousands of contigs, and share the result."""
    lengths = ((contig, int(length or 0)) for contig, length in CONTIG_LINE.findall(lines))
    return {contig: length if 0 < length < UNKNOWN_LENGTH else None for contig, length in lengths}


def _titles(path: Path, header: str, line: str, following: bytes) -> list[str]:
    """The column names. Editors and web pages turn the tabs of the #CHROM line into spaces."""
    if stray := re.search(r"\n[^#\s]", "\n" + header):
        number = header.count("\n", 0, stray.start()) + 1
        raise InputError(f"{path}, line {number}: text before the #CHROM line must start with ##. Move or remove it.")
    titles = line.rstrip().split(maxsplit=9)
    if tuple(title.upper() for title in titles[:8]) != TITLES[:8] or "\r" in line.rstrip():
        number = header.count("\n") + 1
        raise InputError(f"{path}, line {number}: expected the columns {' '.join(TITLES[:8])}, separated by tabs.")
    if len(titles) < 10:
        return titles
    # A sample's name may hold spaces, so they separate names only if the first record has that many columns.
    by_tabs, by_spaces = [name.strip(" ") for name in titles[9].split("\t")], titles[9].split()
    samples = following.lstrip().partition(b"\n")[0].rstrip().count(b"\t") - 8
    spaced = line.count("\t") < 8 + len(by_tabs) and len(by_spaces) <= samples
    return titles[:9] + (by_spaces if spaced else by_tabs)


def _sample_columns(names: list[str]) -> dict[str, list[int]]:
    """The column numbers of each sample."""
    given = set(names)
    columns: dict[str, list[int]] = {}
    for number, name in enumerate(names, 9):
        # Prefixes alone do not show a repeat: `1:A` and `2:A` may be two samples unless `A` is there too.
        plain = REPEAT_PREFIX.sub("", name)
        columns.setdefault(plain if plain in given else name, []).append(number)
    return columns


def _split_columns(data: bytes, start: int, skipped: int, wanted: Iterable[int], first_line: int) -> pl.DataFrame:
    samples = list(map(str, wanted))
    names = [*FIXED, "format", *map(str, range(9, int(samples[-1]) + 1 if samples else 9))]
    last = samples[-1] if samples else "info"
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
        .select(*FIXED, "format", *samples)
        .with_row_index("line", first_line - 1)
        .collect()
        .slice(1)
    )
    if data.find(b" ", start) >= 0:
        table = table.with_columns(pl.col(last).str.strip_chars_end(" "))
    if not table[last].has_nulls() and not table["chrom"].has_nulls():
        return table
    blank = pl.all_horizontal(pl.col(FIXED).str.strip_chars().fill_null("") == "")
    return table.filter(~blank & ~pl.col("chrom").str.starts_with("##").fill_null(False))


def _short_record(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the record lacks some of the header's columns. The file may be truncated, or "
        "separated by spaces instead of tabs. Copy or make it again."
    )


def _split_alleles(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    if not table["alt"].str.contains(",", literal=True).any():
        return table.with_columns(allele=pl.lit(1, pl.UInt32), alleles=pl.lit(1, pl.UInt32))
    table = table.with_columns(pl.col("alt").fill_null("").str.split(","))
    table = table.with_columns(alleles=pl.col("alt").list.len())
    if len(lines := table["line"].filter(table["alleles"] > MAX_ALLELES)):
        raise InputError(f"{path}, line {lines[0]}: over the limit of {MAX_ALLELES:,} ALT alleles. Split it.")
    numbers = pl.int_ranges(1, pl.col("alleles") + 1, dtype=pl.UInt32)
    return table.with_columns(allele=numbers).explode("alt", "allele").with_columns(pl.col("alt").replace("", "."))


def _own_values(columns: list[str]) -> pl.Expr:
    """Of a sample's columns, the first that carries the allele, or else the first that has a genotype."""
    cells = [pl.col(column) for column in columns]
    if len(cells) < 2:
        return cells[0] if cells else pl.lit(None, pl.String)
    genotypes = [cell.str.split_exact(":", 0).struct[0].str.replace_all("|", "/", literal=True) for cell in cells]
    wanted = pl.format("/{}/", "allele")
    carrying = [pl.format("/{}/", text).str.contains(wanted, literal=True) for text in genotypes]
    typed = [text.str.strip_chars("./") != "" for text in genotypes]
    return pl.coalesce(
        *(pl.when(test).then(cell) for test, cell in zip(carrying + typed, cells * 2, strict=True)), *cells
    )
