"""Mendelian errors in a finished cohort VCF, and pedigrees that its genotypes contradict."""

import logging
from pathlib import Path

import polars as pl

from svweave.cohort.cells import called_alleles, variant_alleles
from svweave.cohort.inheritance import DENOVO
from svweave.cohort.reader import Header, read_cells, read_header, read_sites, record_blocks, with_fields
from svweave.cohort.samples import Parents
from svweave.core.calls import TYPES
from svweave.io.output import write_table
from svweave.io.tables import has_columns

FAMILIES_SUFFIX = ".families.tsv"
# A parent and a child share an allele at every site, so one is rarely 0/0 where the other is clearly 1/1.
# From callers' files alone that happens at 3% of sites in a real trio, and at 20% or more between strangers.
MAX_OPPOSITE_FRACTION, MIN_OPPOSITE_SITES = 0.1, 8
MIN_CALLERS, MIN_PROBABILITY, MIN_READ_QUALITY = 2, 0.95, 20
COUNTS = (
    "sites",
    "errors",
    "denovo",
    *(f"{role}_{name}" for role in Parents._fields for name in ("tested", "opposite")),
)
COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("child", "father", "mother", "type"), pl.String()),
        "sites": pl.Int64(),
        "errors": pl.Int64(),
        "error_rate": pl.Float64(),
        "denovo": pl.Int64(),
        "problem": pl.String(),
    }
)

logger = logging.getLogger(__name__)


def families_path(vcf: Path) -> Path:
    return vcf.with_name(vcf.name.removesuffix(".vcf.gz") + FAMILIES_SUFFIX)


def write_family_checks(vcf: Path) -> None:
    """Write `check_families` beside a VCF that has a pedigree, and say what it found."""
    table, path = check_families(vcf), families_path(vcf)
    if not len(table):
        if path.is_file() and has_columns(path, COLUMNS.names()):  # It describes the cohort that has been replaced.
            path.unlink()
        return
    write_table(table, path)
    totals = table.filter(type="all")
    logger.info(
        f"Children: {len(totals):,}. De novo variants: {totals['denovo'].sum():,}. Mendelian errors: "
        f"{totals['errors'].sum():,} at {totals['sites'].sum():,} sites. See {path.name}."
    )
    for problem in totals["problem"].drop_nulls():
        logger.warning(problem)


def check_families(vcf: Path) -> pl.DataFrame:
    """COLUMNS for each child and type, and for `all` types."""
    if not (header := read_header(vcf)).parents:
        return pl.DataFrame(schema=COLUMNS)
    sites = read_sites(vcf).table.select("type", first=pl.col("record") == pl.col("primary"))
    members = header.families.unpivot()["value"].drop_nulls().unique().sort().to_list()
    counts = pl.concat(
        [
            pl.DataFrame(schema={"column": pl.Int64, "type": sites["type"].dtype, **dict.fromkeys(COUNTS, pl.Int64)}),
            *(_count(with_fields(read_cells(vcf, header, own, members)), sites, header) for own in record_blocks(vcf)),
        ]
    )
    both = pl.concat([counts.cast({"type": pl.String}), counts.with_columns(type=pl.lit("all"))])
    found = {(row["column"], row["type"]): row for row in both.group_by("column", "type").sum().to_dicts()}
    rows = []
    for column in header.families["column"]:
        child = header.samples[column]
        for kind in ("all", *(kind for kind in TYPES if (column, kind) in found)):
            row = found.get((column, kind), dict.fromkeys(COUNTS, 0))
            rate = round(row["errors"] / row["sites"], 4) if row["sites"] else None
            problem = _problem(child, header, row) if kind == "all" else None
            rows.append(
                (child, *header.parents[child], kind, row["sites"], row["errors"], rate, row["denovo"], problem)
            )
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _count(cells: pl.DataFrame, sites: pl.DataFrame, header: Header) -> pl.DataFrame:
    """COUNTS by child and type. Only diploid genotypes are judged."""
    is_sure = (pl.col("NC") >= MIN_CALLERS) | (pl.col("PR") >= MIN_PROBABILITY) | (pl.col("RGQ") >= MIN_READ_QUALITY)
    cells = cells.hstack(sites[cells["record"]]).filter("first")
    cells = cells.with_columns(
        copies=pl.when(called_alleles() == 2).then(variant_alleles()), sure=is_sure.fill_null(False)
    )
    trios = cells.join(header.families, "column")
    for role in Parents._fields:
        own = cells.select("record", **{role: "column", f"{role}_copies": "copies", f"{role}_sure": "sure"})
        trios = trios.join(own, ["record", role], "left")
    child, parents = pl.col("copies"), [pl.col(f"{role}_copies") for role in Parents._fields]
    known = [pl.col(role).is_null() | pl.col(f"{role}_copies").is_not_null() for role in Parents._fields]
    judged = pl.all_horizontal(child.is_not_null(), *known) & (pl.sum_horizontal(child, *parents) > 0)
    # A parent who is not in the cohort may have passed on either allele.
    fewest = pl.sum_horizontal((parent == 2).fill_null(False) for parent in parents)
    most = pl.sum_horizontal((parent > 0).fill_null(True) for parent in parents)
    counts = {"sites": judged, "errors": judged & ~child.is_between(fewest, most), "denovo": pl.col("INH") == DENOVO}
    for role, parent in zip(Parents._fields, parents, strict=True):
        homozygous = ((child == 2) & pl.col("sure")) | ((parent == 2) & pl.col(f"{role}_sure"))
        tested = homozygous & (child + parent).is_not_null() & (pl.col("type") == "DEL")
        counts |= {f"{role}_tested": tested, f"{role}_opposite": tested & (child * parent == 0)}
    return trios.group_by("column", "type").agg(counts[name].sum().cast(pl.Int64).alias(name) for name in COUNTS)


def _problem(child: str, header: Header, counts: dict[str, int]) -> str | None:
    problems = []
    for role, parent in header.parents[child]._asdict().items():
        tested, opposite = counts[f"{role}_tested"], counts[f"{role}_opposite"]
        if opposite >= max(MIN_OPPOSITE_SITES, MAX_OPPOSITE_FRACTION * tested):
            problems.append(
                f"{parent} does not look like the {role} of {child}: at {opposite:,} of {tested:,} deletions for which "
                "one is homozygous, the other has no copy."
            )
        if parent in header.sexes and header.sexes[parent].contradicted:
            problems.append(f"{parent}, the {role} of {child}, looks {header.sexes[parent].inferred}.")
    return " ".join([*problems, "Check the pedigree before trusting this child's inheritance."]) if problems else None
