"""Large changes in read depth: join depth callers' fragments, and tell clean changes from artefacts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.contigs import contig_key
from svweave.core.kernels.intervals import CONTIG_STRIDE, Ints, covered_bases, merge_intervals
from svweave.core.kernels.pairs import window_pairs
from svweave.core.matching import cross_pairs, fraction_covered
from svweave.core.partitions import rank_in
from svweave.core.ploidy import FEMALE, MALE, UNKNOWN_SEX, Ploidy

# A depth caller is recognised by its records. These names serve only when its file has none.
DEPTH_CALLERS = {"canvas", "cnmops", "cnvnator", "cnvpytor", "erds", "gcnv"}
DEPTH_COLUMNS = (
    *("caller", "chrom", "start", "end", "size", "type", "passed"),
    *("read_depth_ratio", "total_copy_number", "ambiguous_fraction", "gap_fraction"),
)
MIN_FRAGMENT_BP = 5000
MAX_GAP_FRACTION = 0.2  # Of the span of two fragments and the gap between them.
MIN_JUNCTION_OVERLAP, MIN_JUNCTION_COVER = 0.7, 0.25

# How far a depth ratio may lie from that of a whole number of copies.
FRAGMENT_TOLERANCE, TOLERANCE, WAVY_TOLERANCE = 0.17, 0.12, 0.04
# Depth is wavy, usually with GC content, when this many large calls of one type lie between two copy numbers.
WAVY_CALLS, WAVE_BP = 40, 100_000
MAX_COPIES = 4  # More than this over 100 kb is a repeat that the reference has too few copies of.
EMPTY_RATIO = 0.005  # Below this, a deletion looks like a gap in the reference.
# The fraction of reads with mapping quality 0, or of bases that are N: in one fragment, and in a whole change.
MAX_FRAGMENT_UNMAPPABLE, MAX_UNMAPPABLE = 0.35, 0.15
MAX_UNMAPPABLE_FRACTION = 0.3  # Of a change, under calls that are too unmappable to be fragments.
MAX_OPPOSITE_FRACTION = 0.02  # Of a change, under calls of the other type.
DOUBLED, MIN_DOUBLED_PAR_BP = (1.7, 2.4), 1_000_000  # This much of the PAR at this depth shows a male.
UNCHANGED = (0.8, 1.2)
FLANK_BP, MAX_CALLED_FLANK_BP = 1_000_000, 100_000
FEW_NEIGHBOURS = 3  # So few calls in the flanks may be common variants, and may cover twice as much.
MIN_CHROMOSOME_FRACTION = 0.03  # Of the longest contig. Shorter ones are unplaced scaffolds and alternate haplotypes.
HUMAN_X_BP = 155_000_000
DECOY = "hs37d5"


@dataclass(frozen=True)
class DepthChanges:
    changes: (
        pl.DataFrame
    )  # `change` (the row number), `chrom`, `start`, `end`, `size`, `type`, `copy_number`, `genotype`
    fragments: pl.DataFrame  # `change` and `call` are row numbers.


def has_depth_caller(sample: Sample) -> bool:
    return bool(sample.calls["by_depth"].any() or DEPTH_CALLERS & set(map(str.lower, sample.callers)))


def depth_calls(sample: Sample) -> pl.DataFrame:
    """The calls made from depth, with `ratio` to normal depth, and the `normal` and changed number of `copies`."""
    calls = sample.calls.select(*DEPTH_COLUMNS, call=pl.int_range(pl.len())).filter(sample.calls["by_depth"])
    keys = {name: key for name in calls["chrom"].unique().to_list() if (key := contig_key(name)) in ("X", "Y")}
    on_x, on_y = (pl.col("chrom").is_in([name for name in keys if keys[name] == key]) for key in "XY")
    calls = calls.with_columns(on_x=on_x, on_y=on_y, sex_linked=on_x | on_y, normal=2, in_par=False)
    gain, ratio = pl.col("type") == "DUP", pl.col("read_depth_ratio")
    male = sample.sex == MALE
    if len(rows := calls["sex_linked"].arg_true()):
        ploidy = Ploidy.of({name: sample.contigs[name] for name in keys}, sample.pars)
        in_par = (ploidy.copies(calls[rows], MALE) == 2) & (ploidy.pars is not None)
        calls = calls.with_columns(calls["in_par"].scatter(rows, in_par))
        doubled_bp = calls.filter("in_par", ratio.is_between(*DOUBLED))["size"].sum()
        male |= sample.sex == UNKNOWN_SEX and doubled_bp >= MIN_DOUBLED_PAR_BP
        calls = calls.with_columns(
            calls["normal"].scatter(rows, ploidy.copies(calls[rows], MALE if male else sample.sex))
        )
    # Most callers measure a male's X against its own mean, so his two copies of the PAR look like a duplication.
    doubled = pl.col("in_par") & gain & male & (pl.col("in_par") & (ratio >= DOUBLED[0])).any()
    # CNVnator and CNVpytor, which give the fraction of ambiguous reads, only guess CN from the type of the call.
    stated = pl.when(pl.col("ambiguous_fraction").is_null()).then("total_copy_number")
    return (
        calls.lazy()
        .with_columns(
            normal=pl.when(pl.col("sex_linked") & ~pl.col("in_par") & gain & (stated == 2)).then(1).otherwise("normal"),
            read_depth_ratio=pl.when(doubled).then(ratio / 2).otherwise(ratio),
        )
        .filter(pl.col("normal") > 0)
        .with_columns(ratio=pl.coalesce(pl.when("sex_linked").then(stated / pl.col("normal")), ratio, stated / 2))
        .with_columns(
            copies=pl.coalesce(stated, pl.col("ratio") * pl.col("normal")).round().cast(pl.Int32, strict=False)
        )
        .collect()
    )


def find_changes(sample: Sample, calls: pl.DataFrame, min_size_bp: int) -> DepthChanges:
    """The clean changes of at least this size among the `depth_calls`."""
    calls = calls.filter(pl.col("size") >= MIN_FRAGMENT_BP, pl.col("chrom").is_in(_chromosomes(sample, calls)))
    calls = _judge_fragments(sample, calls)
    columns = "chrom", "start", "end", "size", "type", "passed", "precise", "by_depth"
    junctions = sample.calls.select(*columns, call=pl.int_range(pl.len())).filter(
        "passed",
        ~pl.col("by_depth").fill_null(False),
        pl.col("size") >= MIN_FRAGMENT_BP,
        pl.col("type").is_in(["DEL", "DUP"]),
    )
    usable = calls.filter("usable")
    # Most large junctions are artefacts that span little of any depth call, and they pile up on each other.
    junctions = junctions.filter(fraction_covered(junctions, usable) >= MIN_JUNCTION_COVER)
    fragments = _join(usable, junctions, sample)
    changes = _summarize(fragments, min_size_bp)
    changes = _snap_to_junctions(changes, junctions)
    changes = changes.filter(_is_clean(changes, calls, sample)).with_columns(change=pl.int_range(pl.len()))
    members = fragments.join(changes.select("group", "change"), "group", maintain_order="left")
    genotype = (
        pl.when(pl.col("ratio").is_between(0.25, 1.75))
        .then(pl.lit("0/1"))
        .when((pl.col("type") == "DEL") | (pl.col("normal") == 1))
        .then(pl.lit("1/1"))
        .otherwise(pl.lit("./1"))  # Four copies may be two on each haplotype, or three and one.
    )
    return DepthChanges(
        changes.select("change", "chrom", "start", "end", "size", "type", copy_number="copies", genotype=genotype),
        members.select("change", "call").cast(pl.Int64),
    )


def is_unchanged(ratio: pl.Expr) -> pl.Expr:
    """Whether a depth ratio shows no change in the direction of the call's `type`."""
    return pl.when(pl.col("type") == "DEL").then(ratio > UNCHANGED[0]).otherwise(ratio < UNCHANGED[1])


def near_whole_copies(ratio: pl.Expr, tolerance: pl.Expr | float) -> pl.Expr:
    """Whether a depth ratio fits the loss or gain of whole copies, given the call's `type`."""
    loss = (ratio <= TOLERANCE) | ratio.is_between(0.5 - FRAGMENT_TOLERANCE, 0.5 + tolerance)
    return pl.when(pl.col("type") == "DEL").then(loss).otherwise(ratio >= 1.5 - tolerance)


def _judge_fragments(sample: Sample, calls: pl.DataFrame) -> pl.DataFrame:
    """Add `unmappable`, the `tolerance` that the caller's noise allows, and whether a call is `usable` in a change."""
    ratio, size = pl.col("ratio"), pl.col("size")
    # Inside a homozygous deletion the few reads are all misplaced ones, so only the fraction of N says anything.
    unmappable = (
        pl.when(pl.col("gap_fraction").is_not_null() & (ratio <= TOLERANCE))
        .then("gap_fraction")
        .otherwise(pl.max_horizontal("ambiguous_fraction", "gap_fraction"))
    )
    calls = calls.with_columns(
        ratio=ratio.fill_null(pl.when(pl.col("type") == "DEL").then(0.5).otherwise(1.5)), unmappable=unmappable
    )
    mappable = pl.col("unmappable").fill_null(0) <= MAX_FRAGMENT_UNMAPPABLE
    waves = mappable & (size >= WAVE_BP) & ratio.is_between(0.5 + TOLERANCE, 1.5 - TOLERANCE)
    wavy = waves.sum().over("caller", "type") >= WAVY_CALLS
    # A caller that takes every genome for diploid calls a male's whole X as a deletion.
    halved = (pl.col("type") == "DEL") & ratio.is_between(0.25, 0.75)
    x_length = (
        max((sample.contigs[name] or 0 for name in calls.filter("on_x")["chrom"].unique()), default=0) or HUMAN_X_BP
    )
    single_x = pl.col("on_x") & halved & ((size * halved).sum().over("caller", "chrom") > x_length / 2)
    return calls.with_columns(
        tolerance=pl.when(wavy).then(WAVY_TOLERANCE).otherwise(TOLERANCE),
        usable=pl.col("passed")
        & mappable
        & near_whole_copies(ratio, pl.when(wavy).then(2 * WAVY_TOLERANCE).otherwise(FRAGMENT_TOLERANCE))
        & ~(single_x & (sample.sex != FEMALE))
        & ~(pl.col("on_y") & (sample.sex != MALE)),
    )


def _join(fragments: pl.DataFrame, junctions: pl.DataFrame, sample: Sample) -> pl.DataFrame:
    """Number in `group` the fragments of one type and depth that lie close together, or under one junction."""
    # Each type and contig has an axis of its own; so do homozygous deletions, which may lie inside heterozygous ones.
    axis = (rank_in("chrom", sample.contigs) * 3 + (pl.col("type") == "DUP")) * CONTIG_STRIDE
    empty = 2 * CONTIG_STRIDE * (pl.col("ratio") < 0.25).cast(pl.Int64)
    starts, ends = (fragments.select(axis + empty + pl.col(name)).to_series().to_numpy() for name in ("start", "end"))
    # A fragment with a junction of its own is a whole variant.
    own = cross_pairs(fragments, junctions.filter("precise"), MIN_JUNCTION_OVERLAP)
    whole = np.isin(np.arange(len(fragments)), own.first[own.distance <= MIN_FRAGMENT_BP])
    lefts, rights = _bridge_gaps(*_bridge_gaps(*merge_intervals(starts[~whole], ends[~whole])))

    spans = np.array([junctions.select(axis + pl.col(name)).to_series().to_numpy() for name in ("start", "end")])
    deletions = spans[:, (junctions["type"] == "DEL").to_numpy()]
    low, high = np.c_[spans, deletions + 2 * CONTIG_STRIDE]
    slack = np.minimum(_slack_bp(high - low), (high - low) // 4)
    spanned = covered_bases(low, high, starts, ends) >= (high - low) / 2
    spanned &= (covered_bases(low, low + slack, starts, ends) > 0) & (
        covered_bases(high - slack, high, starts, ends) > 0
    )
    group_starts, _ = merge_intervals(np.r_[starts, lefts, low[spanned]], np.r_[ends, rights, high[spanned]])
    return fragments.with_columns(group=np.searchsorted(group_starts, starts, side="right"))


def _bridge_gaps(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Join intervals across gaps that are shorter than each of the two, and a small part of their span."""
    first, second = window_pairs(starts, 2 * ends - starts)
    gaps, sizes = starts[second] - ends[first], ends - starts
    close = (gaps <= sizes[second]) & (gaps <= MAX_GAP_FRACTION * (ends[second] - starts[first]))
    return merge_intervals(np.r_[starts, starts[first[close]]], np.r_[ends, ends[second[close]]])


def _slack_bp(sizes: Ints) -> Ints:
    """How far the edge of a depth call may lie from the junction."""
    return 25_000 + sizes // 100


def _summarize(fragments: pl.DataFrame, min_size_bp: int) -> pl.DataFrame:
    """A row for each group of this size. A mean is null unless the fragments that give it cover much of the group."""
    span = pl.col("end").max() - pl.col("start").min()

    def mean(name: str) -> pl.Expr:
        bases = (pl.col("size") * pl.col(name).is_not_null()).sum()
        return pl.when(bases >= span / 3).then((pl.col(name) * pl.col("size")).sum() / bases)

    return (
        fragments.lazy()
        .filter(span.over("group") >= min_size_bp)
        .group_by("group", maintain_order=True)
        .agg(
            pl.col("chrom", "type", "on_x").first(),
            pl.col("start", "normal").min(),
            pl.col("end", "tolerance").max(),
            ratio=mean("ratio"),
            unmappable=mean("unmappable"),
            copies=mean("copies").round().cast(pl.Int32),
            size=span,
            knows_gaps=pl.col("gap_fraction").count() > 0,
            called_twice=pl.col("size").sum() >= 1.5 * span,
        )
        .collect()
    )


def _snap_to_junctions(changes: pl.DataFrame, junctions: pl.DataFrame) -> pl.DataFrame:
    """Move each change's edges to the junction that fits them best, a precise one if possible. Add `resolved`."""
    pairs = cross_pairs(changes, junctions, MIN_JUNCTION_OVERLAP)
    pairs = pairs.where(pairs.distance <= _slack_bp(changes["size"].to_numpy()[pairs.first]))
    found = junctions[pairs.second].with_columns(changes["group"][pairs.first], distance=pairs.distance)
    best = found.sort(~pl.col("precise"), "distance", "call").unique("group", keep="first")
    changes = changes.update(best.select("group", "start", "end", "size"), "group")
    return changes.with_columns(resolved=pl.col("group").is_in(best.filter("precise")["group"].implode()))


def _is_clean(changes: pl.DataFrame, calls: pl.DataFrame, sample: Sample) -> pl.Expr:
    """Whether each change is in mappable sequence, and of a whole number of copies."""
    starts, ends = _on_axis(changes, sample)
    called = _on_axis(calls, sample)

    def covered(among: pl.Expr) -> pl.Series:
        return pl.Series(covered_bases(starts, ends, *called[:, calls.select(among.fill_null(False)).to_series()]))

    size, loss = pl.col("size"), pl.col("type") == "DEL"
    # Where nothing measures mappability, a centromere shows as a crowd of other calls, around the change and in it.
    around = covered_bases(starts - FLANK_BP, starts, *called) + covered_bases(ends, ends + FLANK_BP, *called)
    edges = np.searchsorted(np.sort(called[0]), [starts - FLANK_BP, starts, ends, ends + FLANK_BP])
    few = edges[1] - edges[0] + edges[3] - edges[2] <= FEW_NEIGHBOURS
    excess = pl.lit(pl.Series(around - MAX_CALLED_FLANK_BP * (1 + few)))
    opposite = pl.when(loss).then(covered(~loss)).otherwise(covered(loss))
    alone = (excess <= size / 50) & (opposite <= MAX_OPPOSITE_FRACTION * size)
    # The X chromosome has no long gaps outside its centromere, where the reads are ambiguous.
    maybe_gap = (pl.col("ratio") < EMPTY_RATIO) & ~pl.col("knows_gaps") & ~pl.col("on_x")
    return (
        near_whole_copies(pl.col("ratio"), pl.col("tolerance"))
        & (pl.col("copies").fill_null(0) <= MAX_COPIES)
        & (pl.col("unmappable") <= MAX_UNMAPPABLE).fill_null(alone)
        & (covered(pl.col("unmappable") > MAX_FRAGMENT_UNMAPPABLE) <= MAX_UNMAPPABLE_FRACTION * size)
        & (pl.col("resolved") | pl.col("called_twice") | ~maybe_gap)
    )


def _on_axis(table: pl.DataFrame, sample: Sample) -> Ints:
    """Two rows, of starts and ends, with the contigs laid along one axis."""
    offsets = table.select(rank_in("chrom", sample.contigs)).to_series().to_numpy() * CONTIG_STRIDE
    return offsets + table.select("start", "end").to_numpy().T


def _chromosomes(sample: Sample, calls: pl.DataFrame) -> list[str]:
    """A contig whose length no file declares is taken to end at its last call."""
    lengths = dict(calls.group_by("chrom").agg(pl.col("end").max()).rows())
    lengths |= {name: length for name, length in sample.contigs.items() if length}
    shortest = MIN_CHROMOSOME_FRACTION * max(lengths.values(), default=0)
    return [name for name, length in lengths.items() if length >= shortest and name != DECOY]
