"""Give sites the IDs that they had in an earlier cohort. More samples can move a site, which would rename it."""

import logging
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import polars as pl

from svweave.cohort.merge import MergeSettings
from svweave.cohort.reader import read_header, read_sites
from svweave.cohort.similar import PLACE, similar_sites
from svweave.core.contig_names import Contigs, respell
from svweave.core.errors import InputError
from svweave.core.matching import MATCH_OVERLAP
from svweave.io.output import is_stream

logger = logging.getLogger(__name__)


def is_earlier_cohort(path: Path, samples: Sequence[str]) -> bool:
    """Whether the file is a cohort VCF with some of these samples."""
    try:
        return not is_stream(path) and not set(samples).isdisjoint(read_header(path).cohort_samples)
    except (InputError, OSError):
        return False


def read_named_sites(path: Path, contigs: Contigs) -> pl.DataFrame:
    sites = read_sites(path).table.filter(pl.col("record") == pl.col("primary"), pl.col("id") != ".")
    logger.info(f"Sites keep the IDs that they have in {path}.")
    return respell(sites.select("id", *PLACE).unique("id", keep="first", maintain_order=True), contigs)


def with_earlier_ids(sites: pl.DataFrame, earlier: pl.DataFrame, settings: MergeSettings) -> pl.DataFrame:
    """Each earlier ID goes to the nearest similar site. Other sites keep their own, made unlike every earlier one."""
    earlier = earlier.filter(pl.col("chrom").is_in(sites["chrom"].unique().implode()))
    pairs = similar_sites(sites, earlier, settings.max_distance_bp)
    old, new = earlier[pairs["variant"]], sites[pairs["site"]]
    pairs = pairs.with_columns(old["id"], renamed=old["id"] != new["id"])
    pairs = pairs.filter(old["type"] == new["type"], pl.col("overlap") >= MATCH_OVERLAP)
    pairs = pairs.sort("distance", -pl.col("overlap"), "renamed", "site", "id")
    inherited: dict[int, str] = {}
    used: set[str] = set()
    for site, name in pairs.select("site", "id").iter_rows():
        if site not in inherited and name not in used:
            inherited[site] = name
            used.add(name)
    names, reserved = sites["id"].to_list(), set(earlier["id"])
    used = reserved.union(names)
    for site, name in enumerate(names):
        if site in inherited:
            names[site] = inherited[site]
        elif name in reserved:
            names[site] = next(free for number in count(2) if (free := f"{name}.{number}") not in used)
            used.add(names[site])
    return sites.with_columns(pl.Series("id", names, pl.String))
