"""Which of a few sites each of many variants resembles.

`core.matching` pairs a table with itself and meets only a variant's next neighbours. Here the variants never meet each
other, so a thousand samples' calls at one site all find it.
"""

import numpy as np
import polars as pl

from svweave.core.calls import OTHER_SIDE
from svweave.core.kernels.intervals import Ints, expand_ranges
from svweave.core.matching import DUP, INS, MATCH_OVERLAP, TRA, Spans

PLACE = ("chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos")
MAX_SITES_EACH_WAY = 16  # In a pile of sites, a variant meets only the nearest.
SIZE_BANDS = 34  # Powers of two, with a spare band at each end.


def both_sides(sites: pl.DataFrame) -> pl.DataFrame:
    """The sites, and then each translocation as its other breakend describes it."""
    return pl.concat(
        [sites, sites.filter(type="TRA").with_columns(**{k: v for k, v in OTHER_SIDE.items() if k in sites})]
    )


def similar_sites(sites: pl.DataFrame, variants: pl.DataFrame, reach_bp: int) -> pl.DataFrame:
    """Rows of `site` and `variant`, whose sizes are within a factor of two, and that overlap or lie within reach.

    `overlap` is reciprocal for two intervals, or else the ratio of sizes. `distance` is the larger gap between
    corresponding breakpoints. An insertion also resembles a duplication around it, and an unknown size fits any.
    """
    sites = both_sides(sites.select(PLACE).with_row_index("site"))
    route = pl.coalesce(pl.format("{}\t{}", "chrom", "mate_chrom"), "chrom")
    spans = Spans.of(*(table.select(PLACE).with_columns(chrom=route) for table in (sites, variants)))
    mates = pl.concat([sites["mate_pos"], variants["mate_pos"]]).fill_null(0).to_numpy()
    first, second = _nearby(spans, len(sites), reach_bp)

    starts, ends, sizes = ((values[first], values[second]) for values in (spans.starts, spans.ends, spans.sizes))
    shared, longer, shorter = np.minimum(*ends) - np.maximum(*starts), np.maximum(*sizes), np.minimum(*sizes)
    is_point = (spans.types[first] >= INS) | (spans.types[second] >= INS)
    ratio = np.where(shorter > 0, shorter / np.maximum(longer, 1), MATCH_OVERLAP)
    overlap = np.where(is_point, ratio, shared / np.maximum(longer, 1))
    distance = np.where(
        is_point,
        np.maximum(-shared, abs(mates[first] - mates[second])),
        np.maximum(abs(starts[0] - starts[1]), abs(ends[0] - ends[1])),
    )
    kept = (ratio >= MATCH_OVERLAP) & ((distance <= reach_bp) | (~is_point & (overlap >= MATCH_OVERLAP)))
    pairs = pl.DataFrame({"site": first, "variant": second - len(sites), "overlap": overlap, "distance": distance})
    pairs = pairs.filter(kept)
    return pairs.with_columns(site=sites["site"].gather(pairs["site"])).cast({"variant": pl.UInt32})


def _nearby(spans: Spans, sites: int, reach_bp: int) -> tuple[Ints, Ints]:
    """Pairs of a row below `sites` and a later row that are worth measuring."""
    is_site, stride = np.arange(len(spans.starts)) < sites, 2 * spans.ends.max(initial=0)

    def search(kept: np.ndarray, lanes: Ints, reaches: Ints, steps: tuple[int, ...]) -> tuple[Ints, Ints]:
        own, others, axis = (
            np.flatnonzero(kept & is_site),
            np.flatnonzero(kept & ~is_site),
            lanes * stride + spans.starts,
        )
        own = own[np.argsort(axis[own], kind="stable")]
        places, others = np.concatenate([axis[others] + step * stride for step in steps]), np.tile(others, len(steps))
        lows, middles, highs = (
            np.searchsorted(axis[own], places + side * (reaches[others] + 1)) for side in (-1, 0, 1)
        )
        lows, highs = np.maximum(lows, middles - MAX_SITES_EACH_WAY), np.minimum(highs, middles + MAX_SITES_EACH_WAY)
        found, rows = expand_ranges(lows, highs)
        return own[rows], others[found]

    # Sized variants are searched by size band, so that a huge one never meets the small ones under it.
    kinds = np.where(spans.types == INS, DUP, spans.types)
    reaches = np.where(kinds == DUP, 2 * spans.sizes + reach_bp, np.maximum(spans.sizes, reach_bp))
    first, second = search(spans.sizes > 0, kinds * SIZE_BANDS + np.frexp(spans.sizes)[1], reaches, (-1, 0, 1))
    intervals = (spans.types[first] != INS) | (spans.types[second] != INS)
    points = search(np.isin(spans.types, (INS, TRA)), spans.types, np.full(len(kinds), reach_bp), (0,))
    return np.r_[first[intervals], points[0]], np.r_[second[intervals], points[1]]
