"""VCF 4.2 as we write it: one ALT a record, every key declared, bgzipped and indexed."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import quote

import polars as pl
import pysam
import pysam.bcftools

from svweave import __version__
from svweave.core.calls import OTHER_SIDE, SIZED_TYPES
from svweave.core.contigs import UNKNOWN_LENGTH
from svweave.core.errors import InputError
from svweave.io.bgzf import bgzf_writer
from svweave.io.output import is_stream, naming_write_errors
from svweave.io.reference import Reference

MAX_TABIX_POSITION = 2**29
MATE_SUFFIX = "_mate"
MARGINS = ("start_margin_bp", "end_margin_bp")
SITE_COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO")


def declare(section: str, key: str, number: str, kind: str, description: str) -> str:
    return f'##{section}=<ID={key},Number={number},Type={kind},Description="{description}">'


def declare_filter(name: str, description: str) -> str:
    return f'##FILTER=<ID={name},Description="{description}">'


SITE_LINES = (
    declare_filter("PASS", "All filters passed"),
    '##ALT=<ID=DEL,Description="Deletion">',
    '##ALT=<ID=DUP,Description="Duplication">',
    '##ALT=<ID=INV,Description="Inversion">',
    '##ALT=<ID=INS,Description="Insertion">',
    '##ALT=<ID=BND,Description="Breakend of a translocation of unknown orientation">',
    declare("INFO", "SVTYPE", "1", "String", "DEL, DUP, INV, INS, or BND for a translocation"),
    declare("INFO", "END", "1", "Integer", "Last affected base"),
    declare("INFO", "SVLEN", "1", "Integer", "Length, negative for a deletion; absent when unknown"),
    declare("INFO", "CHR2", "1", "String", "Contig of the other side of a translocation"),
    declare("INFO", "POS2", "1", "Integer", "Position of the other side of a translocation"),
    declare("INFO", "END2", "1", "Integer", "The same as POS2, under the name that VEP and GATK-SV use"),
    declare("INFO", "MATEID", ".", "String", "ID of the record for the other side of a translocation"),
    declare("INFO", "IMPRECISE", "0", "Flag", "The breakpoints are approximate"),
    declare("INFO", "CIPOS", "2", "Integer", "Confidence interval around POS"),
    declare("INFO", "CIEND", "2", "Integer", "Confidence interval around END"),
    declare("FORMAT", "GT", "1", "String", "Genotype"),
)


def header(contigs: Mapping[str, int | None], lines: Sequence[str], samples: Sequence[str]) -> str:
    declared = [f"##contig=<ID={name},length={length or UNKNOWN_LENGTH}>" for name, length in contigs.items()]
    columns = "#" + "\t".join([*SITE_COLUMNS, "FORMAT", *samples])
    return "\n".join(
        ["##fileformat=VCFv4.2", f"##source=sv-weave {__version__}", *declared, *SITE_LINES, *lines, columns, ""]
    )


@cache
def escape(text: str) -> str:
    """Percent-encode users' text for an INFO value; `urllib.parse.unquote` reverses it."""
    return quote(text, safe="")


def info_item(key: str, value: pl.Expr) -> pl.Expr:
    """`;KEY=value`, or null for a null value, to join with `pl.concat_str(..., ignore_nulls=True)`."""
    return pl.concat_str(pl.lit(f";{key}="), value)


def sort_sites(table: pl.DataFrame, contigs: Mapping[str, int | None]) -> pl.DataFrame:
    place = pl.col("chrom").cast(pl.Enum(list(contigs)))
    return table.sort(place, "start", "end", "type", "size", "mate_chrom", "mate_pos", "strands", maintain_order=True)


def with_mates(table: pl.DataFrame, contigs: Mapping[str, int | None]) -> pl.DataFrame:
    """Add the second breakend of each translocation to sorted variants with an `ID`, and link the two by `mate_id`."""
    table = table.with_columns(mate_id=pl.when(pl.col("type") == "TRA").then(pl.col("ID") + MATE_SUFFIX))
    margins = dict(zip(MARGINS, reversed(MARGINS), strict=True)) if MARGINS[0] in table else {}
    mates = table.filter(type="TRA").with_columns(ID="mate_id", mate_id="ID", **OTHER_SIDE, **margins)
    return sort_sites(pl.concat([table, mates]), contigs) if len(mates) else table


def with_site_columns(table: pl.DataFrame, reference: Reference | None) -> pl.DataFrame:
    """Add CHROM, POS, REF, ALT and the start of INFO to a table of variants. REF is N without a reference.

    A table with MARGINS, which are null for an exact breakpoint, also gets IMPRECISE, CIPOS and CIEND.
    """
    bases = (
        pl.Series(reference.bases(table.select("chrom", "start").iter_rows()), dtype=pl.String) if reference else "N"
    )
    kind, ref, strands = pl.col("type"), pl.col("REF"), pl.col("strands")
    is_breakend = kind == "TRA"
    bracket = pl.when(strands.str.ends_with("+")).then(pl.lit("]")).otherwise(pl.lit("["))
    mate = pl.concat_str(bracket, "mate_chrom", pl.lit(":"), "mate_pos", bracket)
    partner = pl.col("mate_chrom").str.replace_all(";", "%3B", literal=True)
    table = table.with_columns(CHROM="chrom", POS="start", REF=pl.lit(bases)).with_columns(
        ALT=pl.when(is_breakend & strands.is_not_null())
        .then(pl.when(strands.str.starts_with("+")).then(ref + mate).otherwise(mate + ref))
        .when(pl.col("sequence").is_not_null())
        .then(ref + pl.col("sequence"))
        .otherwise(kind.replace_strict({name: f"<{name}>" for name in SIZED_TYPES} | {"TRA": "<BND>"})),
        INFO=pl.when(is_breakend)
        .then(pl.format("SVTYPE=BND;CHR2={};POS2={};END2={}", partner, "mate_pos", "mate_pos"))
        .otherwise(
            pl.concat_str(
                pl.format("SVTYPE={};END={}", kind, "end"),
                info_item("SVLEN", pl.when(kind == "DEL").then(-pl.col("size")).otherwise("size")),
                ignore_nulls=True,
            )
        ),
    )
    items = [info_item("MATEID", pl.col("mate_id"))] if "mate_id" in table else []
    if MARGINS[0] in table:
        items.append(pl.when(pl.any_horizontal(pl.col(MARGINS).is_not_null())).then(pl.lit(";IMPRECISE")))
        for key, name in zip(("CIPOS", "CIEND"), MARGINS, strict=True):
            margin = pl.col(name).fill_null(0)
            items.append(info_item(key, pl.format("{},{}", -margin, margin)))
    return table.with_columns(pl.concat_str("INFO", *items, ignore_nulls=True))


def as_lines(table: pl.DataFrame, *, header: bool = False) -> bytes:
    lines = io.BytesIO()
    table.write_csv(lines, include_header=header, separator="\t", quote_style="never", null_value=".")
    return lines.getvalue()


def check_vcf_name(path: Path) -> None:
    if not path.name.endswith(".vcf.gz") and not is_stream(path):
        raise InputError(f"{path}: the output is a bgzipped VCF. End its name with .vcf.gz.")


def index_vcf(path: Path, last_position: int, threads: int = 1) -> None:
    """As CSI if tabix cannot reach that far. More `threads` decompress ahead, but stop Python's own meanwhile."""
    csi = last_position >= MAX_TABIX_POSITION
    if threads == 1:
        pysam.tabix_index(str(path), preset="vcf", force=True, csi=csi)
        return
    try:
        pysam.bcftools.index("--csi" if csi else "--tbi", f"--threads={threads}", str(path.absolute()))
    except pysam.SamtoolsError as error:
        raise OSError(error.value) from None


@contextmanager
def indexed_vcf(path: Path, last_position: int, threads: int = 1) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes sorted VCF text; then index the file."""
    pysam.set_verbosity(0)
    with naming_write_errors(Path(path.name)):
        with bgzf_writer(path) as write:
            yield write
        index_vcf(path, last_position, threads)


def write_single_sample(
    path: Path, records: pl.DataFrame, contigs: Mapping[str, int | None], lines: Sequence[str], sample: str
) -> None:
    """Write sorted `records`, which have SITE_COLUMNS, `end`, FORMAT and SAMPLE."""
    with indexed_vcf(path, records.select(pl.col("end").max().fill_null(0)).item()) as write:
        write(header(contigs, lines, [sample]).encode())
        write(as_lines(records.select(*SITE_COLUMNS, "FORMAT", "SAMPLE")))
