"""Merge samples' calls into sites.

Every distinct call becomes one carrier of one site. Ties break on the calls' own values, so the order of the rows
never matters, and contigs never affect each other, so any set of whole contigs can be merged apart from the rest.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.callsets.columns import translate
from svweave.core.calls import VARIANT_COLUMNS
from svweave.core.kernels.centres import Floats, SearchWindows, nearest_centres
from svweave.core.kernels.intervals import Ints
from svweave.io.vcf_writer import MARGINS

# One call of one sample. `sample` is its column in the cohort; `callers` is comma-separated and sorted.
CARRIER_COLUMNS = pl.Schema(
    {
        "sample": pl.UInt32(),
        **VARIANT_COLUMNS,
        "precise": pl.Boolean(),
        **dict.fromkeys(MARGINS, pl.Int32()),
        "probability": pl.Float64(),
        "callers": pl.String(),
    }
)
# What tells two variants apart, in the order of the output.
IDENTITY = ["chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos", "strands", "sequence"]
INSERTION, TRANSLOCATION = pl.col("type") == "INS", pl.col("type") == "TRA"


@dataclass(frozen=True)
class MergeSettings:
    min_overlap: float = 0.7  # Reciprocal overlap of intervals, and the ratio of insertions' sizes.
    max_distance_bp: int = 200  # Between insertions, and between translocations' breakends.


@dataclass(frozen=True)
class Cohort:
    sites: pl.DataFrame  # IDENTITY, MARGINS, `id` and `callers`.
    carriers: pl.DataFrame  # The calls in no particular order, with their rows `site` and `variant` for IDENTITY.
    variants: pl.DataFrame  # Each distinct IDENTITY.


def merge_cohort(calls: pl.DataFrame, settings: MergeSettings) -> Cohort:
    """Merge calls that have CARRIER_COLUMNS. Other columns are carried along."""
    # The two junctions of an inversion describe one variant.
    calls = calls.with_columns(strands=pl.when(TRANSLOCATION).then("strands"))
    distinct = calls.with_row_index("row").group_by(IDENTITY).agg("row").sort(IDENTITY).with_row_index("variant")
    rows, variants = distinct.select("variant", "row").explode("row", empty_as_null=False), distinct.drop("row")
    placed = _place(calls.drop(IDENTITY)[rows["row"]].with_columns(rows["variant"]), variants, settings)
    sites = _describe(placed, variants)
    carriers = placed.with_columns(site=pl.col("cluster").replace_strict(sites["cluster"], sites["site"]))
    return Cohort(sites.drop("cluster", "site"), carriers.drop("centre", "cluster", "distance", "layer"), variants)


def _place(calls: pl.DataFrame, variants: pl.DataFrame, settings: MergeSettings) -> pl.DataFrame:
    """Give each call a cluster. Of a sample's calls in one cluster the nearest stays, and the others try again.

    A sample's second calls then meet only other samples' second calls, and so on: each rank is a layer. This separates
    any number of overlapping calls of one sample in one round.
    """
    pending = calls.with_columns(layer=pl.lit(0, pl.UInt32))
    placed: list[pl.DataFrame] = []
    while not placed or pending.height:
        clusters = _cluster(pending, variants, settings).with_columns(pl.col("cluster") + len(placed) * len(calls))
        found = pending.join(clusters, on=["variant", "layer"])
        slot = pl.col("cluster") * 2**32 + pl.col("sample")
        shared = found.select(slot.is_duplicated()).to_series()
        competing = (
            found.filter(shared)
            .sort("distance", "variant", "genotype", "probability", "callers")
            .with_columns(rank=pl.int_range(pl.len(), dtype=pl.UInt32).over(slot))
        )
        placed.append(pl.concat([found.filter(~shared), competing.filter(rank=0).drop("rank")]))
        pending = competing.filter(pl.col("rank") > 0).with_columns(layer="rank").select(pending.columns)
    return pl.concat(placed)


def _cluster(calls: pl.DataFrame, variants: pl.DataFrame, settings: MergeSettings) -> pl.DataFrame:
    """For each `variant` in each `layer`: its `cluster`, the variant at the `centre`, and its `distance` from that."""
    support = calls.group_by("variant", "layer").agg(pl.len(), pl.col("precise").any(), pl.col("probability").max())
    best_first = support.hstack(variants.drop("variant")[support["variant"]]).sort(
        pl.col("sequence").is_not_null(),
        pl.col("size").is_not_null(),
        "len",
        "precise",
        "probability",
        "variant",
        "layer",
        descending=[True] * 5 + [False] * 2,
        nulls_last=True,
    )
    geometry = _Geometry(best_first, settings)
    centres, distances = nearest_centres(geometry.places, geometry.distance)
    centre = best_first["variant"].gather(centres)
    return best_first.select("variant", "layer", cluster=centres, centre=centre, distance=distances)


class _Geometry:
    """Where similar variants lie, and how far apart they are in units of the tolerance."""

    def __init__(self, variants: pl.DataFrame, settings: MergeSettings) -> None:
        self.settings = settings
        slack = 1 - settings.min_overlap
        size = pl.col("size").fill_null(0)
        mate = pl.col("mate_pos").fill_null(0)
        # Similar sizes differ by a factor of min_overlap at most. Wider bands leave room for rounding.
        size_band = (size.clip(1).log() / np.log(1.01 / settings.min_overlap)).floor()
        columns = variants.select(
            group=pl.struct("layer", "chrom", "type", "mate_chrom", "strands").rank("dense"),
            band=pl.when(TRANSLOCATION)
            .then(mate // settings.max_distance_bp)
            .when(INSERTION)
            .then(0)
            .otherwise(size_band),
            start="start",
            reach=pl.when(INSERTION | TRANSLOCATION)
            .then(settings.max_distance_bp)
            .otherwise((size * slack / settings.min_overlap).ceil() + 1),
            end=pl.when(TRANSLOCATION).then(mate).otherwise("end"),
            size=size,
        ).cast(pl.Int64)
        groups, bands, self.starts, reaches, self.ends, self.sizes = (column.to_numpy() for column in columns)
        self.places = SearchWindows(groups, bands, self.starts, reaches)
        self.is_insertion, self.is_translocation = variants.select(a=INSERTION, b=TRANSLOCATION).to_numpy().T

    def distance(self, one: int, others: Ints) -> Floats:
        start, end, size = self.starts[one], self.ends[one], self.sizes[one]
        starts, ends, sizes = self.starts[others], self.ends[others], self.sizes[others]
        if self.is_translocation[one]:
            return np.maximum(abs(starts - start), abs(ends - end)) / self.settings.max_distance_bp
        longer = np.maximum(sizes, max(size, 1))
        slack = 1 - self.settings.min_overlap
        if self.is_insertion[one]:
            # An unknown size fits any other.
            unlike = np.where(sizes * size > 0, abs(sizes - size) / (longer * slack), 0)
            return np.maximum(abs(starts - start) / self.settings.max_distance_bp, unlike)
        return (longer - np.minimum(ends, end) + np.maximum(starts, start)) / (longer * slack)


def _describe(carriers: pl.DataFrame, variants: pl.DataFrame) -> pl.DataFrame:
    counts = carriers.group_by("cluster").agg(
        pl.first("centre"), callers=pl.col("callers").drop_nulls().unique().str.join(",")
    )
    # A site is as precise as the best call that gives exactly its breakpoints.
    exact = carriers.select("cluster", pl.col(MARGINS).fill_null(-1)).filter(carriers["variant"] == carriers["centre"])
    counts = counts.join(
        exact.group_by("cluster").min().with_columns(pl.col(MARGINS).replace(-1, None)), "cluster", "left"
    )
    sites = counts.join(variants, left_on="centre", right_on="variant").sort("centre", "cluster").with_row_index("site")
    extent = pl.coalesce(pl.format("{}_{}", "mate_chrom", "mate_pos"), pl.col("size").cast(pl.String), pl.lit("NA"))
    name = pl.format("{}_{}_{}_{}", "type", "chrom", "start", extent)
    repeat = pl.int_range(1, pl.len() + 1).over("id")
    return (
        sites.with_columns(id=name, callers=translate(sites["callers"], _distinct_names, pl.String))
        .with_columns(id=pl.when(repeat > 1).then(pl.format("{}.{}", "id", repeat)).otherwise("id"))
        .drop("centre")
    )


def _distinct_names(text: str) -> str | None:
    return ",".join(sorted(set(text.split(",")))) or None
