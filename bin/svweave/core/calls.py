"""The tables that every method works on.

Coordinates are 0-based and half-open; only the readers and writers convert. An insertion is the empty interval
between two bases (start == end). A translocation is one too, at the VCF position of its breakend.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

MIN_SIZE_BP = 50
MAX_CALLERS = 62  # A group of callers is a bit mask in a signed 64-bit integer.

TYPES = ("DEL", "DUP", "INV", "INS", "TRA")
SIZED_TYPES = TYPES[:4]
SvType = pl.Enum(TYPES)

# "./1" carries the variant in an unknown number of copies; "0" and "1" are haploid. Null means no genotype.
GENOTYPES = ("0/0", "0/1", "1/1", "./1", "0", "1")
Genotype = pl.Enum(GENOTYPES)

Strands = pl.Enum(["+-", "-+", "++", "--"])

VARIANT_COLUMNS = pl.Schema(
    {
        "chrom": pl.String(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "type": SvType,
        "size": pl.Int64(),  # Null for a translocation, and for an insertion of unknown length.
        "mate_chrom": pl.String(),  # The other side of a translocation.
        "mate_pos": pl.Int64(),
        "strands": pl.String(),  # "+-", "-+", "++" or "--" for a single junction, else null.
        "sequence": pl.String(),  # Inserted bases, when resolved.
        "genotype": Genotype,
    }
)

# What only some records say. Each is null where the record does not.
MEASURE_COLUMNS = pl.Schema(
    {
        "by_depth": pl.Boolean(),  # A deletion or duplication that was called from read depth.
        # These four are read for calls by depth, and for deletions and duplications of 10 kb or more.
        "read_depth_ratio": pl.Float32(),  # 1 is unchanged.
        "total_copy_number": pl.Float32(),
        "ambiguous_fraction": pl.Float32(),  # Of reads, with a mapping quality of 0.
        "gap_fraction": pl.Float32(),  # Of the reference's bases, N.
        "genotype_quality": pl.Float32(),
        "start_margin_bp": pl.Int32(),  # How far an imprecise call's confidence interval reaches.
        "end_margin_bp": pl.Int32(),
        # Of an inversion with both junctions: how far `++` lies beyond `--`. Near 0 unless it is an inverted copy.
        "junction_overlap_bp": pl.Int32(),
    }
)

CALL_COLUMNS = pl.Schema(
    {
        "caller": pl.String(),
        **VARIANT_COLUMNS,
        "passed": pl.Boolean(),  # FILTER and the sample's FT are PASS or missing, and the genotype is not 0/0.
        "filter": pl.String(),
        "qual": pl.Float64(),
        "precise": pl.Boolean(),
        **MEASURE_COLUMNS,
    }
)

# A translocation as its other breakend describes it.
OTHER_SIDE = {
    "chrom": pl.col("mate_chrom"),
    "mate_chrom": pl.col("chrom"),
    "start": pl.col("mate_pos"),
    "end": pl.col("mate_pos"),
    "mate_pos": pl.col("start"),
    "strands": pl.col("strands").replace({"+-": "-+", "-+": "+-"}),
}

REGION_COLUMNS = pl.Schema({"chrom": pl.String(), "start": pl.Int64(), "end": pl.Int64()})


@dataclass(frozen=True)
class Sample:
    """One genome's calls after the mask and filters, PASS or not, with each caller's repeats of a variant as one row.

    Rows are sorted by caller, then position, whatever the order of the input. All tables share contig names.
    """

    name: str
    callers: tuple[str, ...]  # Sorted. Those that ran, whether or not they saw anything.
    calls: pl.DataFrame  # CALL_COLUMNS
    contigs: dict[str, int | None]  # Name to length, in output order.
    truth: pl.DataFrame | None = None  # CALL_COLUMNS: the PASS variants that the sample carries.
    confident: pl.DataFrame | None = None  # REGION_COLUMNS: where the truth is complete. None means everywhere.
    # For each caller: its numeric INFO and FORMAT fields, and `call`, the row of `calls` that they belong to.
    fields: dict[str, pl.DataFrame] = field(default_factory=dict)
    sex: str = "unknown"  # As the sample sheet gives it; see `ploidy`.
    pars: pl.DataFrame | None = None  # REGION_COLUMNS: pseudoautosomal regions that the user gave.


def lacks_fields(table: pl.DataFrame, names: Iterable[str]) -> bool:
    """Whether a caller's table of fields has calls, but no value for any of the INFO and FORMAT fields named."""
    valued = [name for name in names if name.startswith(("INFO/", "FORMAT/")) and "/SVLEN/" not in name]
    return bool(len(table) and valued) and not any(name in table and table[name].count() for name in valued)
