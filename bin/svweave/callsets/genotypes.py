"""What a sample's own column says of an allele: its genotype, its filter, and the reads that support it."""

import re

import polars as pl

from svweave.callsets.columns import amend, translate
from svweave.callsets.fields import format_layouts, format_text, has_format_key, number
from svweave.core.calls import Genotype

PASSING = ["PASS", ".", "pass", "Pass"]
# Each is one number for the variant, or one for each allele. GRIDSS gives each sample a QUAL.
SUPPORT_KEYS = ("QUAL", "SU", "PE", "SR", "PR", "AD", "DV", "RV", "VF", "AO")


def read_genotypes(records: pl.DataFrame) -> pl.DataFrame:
    """Add the text `gt` and the allele's `genotype`. The sample's FT takes the place of a FILTER that passes."""
    layout = pl.col("format")
    gt = pl.when(layout.str.starts_with("GT:") | (layout == "GT")).then("values").str.split_exact(":", 0).struct[0]
    table = records.with_columns(gt=gt)
    table = table.with_columns(genotype=translate(table["gt"], lambda text: _genotype(text, "1"), Genotype))
    table = amend(table, pl.col("allele") > 1, _later_alleles)
    return amend(table, has_format_key(format_layouts(table), ["FT"]) & pl.col("filter").is_in(PASSING), _own_filter)


def _later_alleles(rows: pl.DataFrame) -> pl.DataFrame:
    pairs = rows.select(pl.format("{}:{}", "gt", "allele")).to_series()
    return translate(pairs, lambda pair: _genotype(*pair.split(":")), Genotype).to_frame("genotype")


def _genotype(text: str, allele: str) -> str | None:
    indices = re.split("[/|]", text.strip().lstrip("/|"))
    copies, missing = indices.count(allele), sum(not index.isdecimal() for index in indices)
    if not copies:
        return None if missing == len(indices) else "0" if len(indices) == 1 else "0/0"
    if len(indices) == 1:
        return "1"
    return "./1" if missing else "1/1" if copies == len(indices) else "0/1"


def _own_filter(rows: pl.DataFrame) -> pl.DataFrame:
    own = format_text("FT", format_layouts(rows))
    return rows.select(filter=pl.when(~own.is_in([*PASSING, ""])).then(own).otherwise("filter"))


def has_support(records: pl.DataFrame) -> pl.Expr:
    """Whether the sample's own column counts any read for the allele."""
    layouts = format_layouts(records)
    texts = [format_text(key, layouts) for key in SUPPORT_KEYS if any(key in layout.split(":") for layout in layouts)]
    # SvABA's DR counts discordant pairs. Beside DV, DR counts those of the reference.
    texts.append(format_text("DR", [layout for layout in layouts if "DV" not in layout.split(":")]))
    places = [pl.when(text.str.contains(",", literal=True)).then("allele").otherwise(0) for text in texts]
    return pl.any_horizontal(number(text, place) > 0 for text, place in zip(texts, places, strict=True)).fill_null(
        False
    )
