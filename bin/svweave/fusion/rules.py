"""Rules for the events that truth sets of healthy people cannot teach. docs/rules.md gives the reasons.

A rule sets `accepted`, `filter` and `rule`, and leaves the model's probability as it is.
"""

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.kernels.intervals import CONTIG_STRIDE
from svweave.core.kernels.pairs import best_of_groups, window_pairs
from svweave.core.matching import EXACT_BP, MATCH_OVERLAP, cross_pairs, fraction_covered
from svweave.fusion import depth
from svweave.fusion.events import UNSCORED_VOTES, member_calls, select_events
from svweave.fusion.table import Fusion

LARGE_BP, VERY_LARGE_BP = 100_000, 1_000_000
TRAINED_LARGE_BP = 300_000  # A user's own truth set does teach the common copy-number variants, which are smaller.
MIN_DEPTH_SUPPORT = 0.3  # The fraction of a junction's span that depth calls of its type must cover.
SHORT_INVERSION_VOTES = 3
MIN_CALLS_TO_JUDGE = 200  # Fewer say nothing about a sample as a whole.
INBRED_HOMOZYGOSITY = 0.7  # In people, about half of the variants are 1/1.
# Two junctions of a balanced rearrangement keep at most a short homology twice, but may lose bases between them.
MAX_JUNCTION_OVERLAP_BP, MAX_JUNCTION_GAP_BP = 30, 10_000
RECIPROCAL_STRANDS = {"+-": "-+", "++": "--"}
DEFAULT_MARGIN_BP, MAX_DEPTH_MARGIN_BP = 500, 10_000

IS_CNV = pl.col("type").is_in(["DEL", "DUP"])
IS_JUNCTION = ~pl.col("by_depth").fill_null(False)


def apply_rules(fusion: Fusion, sample: Sample, *, portable: bool) -> Fusion:
    """Decide large deletions and duplications, inversions and translocations from the evidence for each.

    A model that is not `portable` was trained for this data: no rule rejects what it scored, or moves its breakpoints.
    """
    overrulable = pl.lit(portable) | (pl.col("probability").is_null() & pl.col("expectation").is_null())
    calls = depth.depth_calls(sample)
    if portable:
        fusion = _prefer_resolved_breakpoints(fusion, sample)
    fusion = _keep_copy_numbers(fusion, calls)
    if depth.has_depth_caller(sample):
        changes = depth.find_changes(sample, calls, LARGE_BP if portable else TRAINED_LARGE_BP)
        fusion = _require_depth_calls(_pass_depth_changes(fusion, sample, changes), calls, overrulable)
    else:
        fusion = _use_depth_from_junction_callers(fusion, sample, overrulable)
    fusion = _judge_inversions(fusion, sample, overrulable)
    return _mark_imprecise(_judge_translocations(fusion, sample), sample)


def _decide(fusion: Fusion, events: pl.DataFrame, rule: str, *reasons: tuple[pl.Expr, str]) -> Fusion:
    """Give each of the events the filter of the first condition that it meets. One that meets none passes."""
    reason = pl.coalesce(*(pl.when(test).then(pl.lit(name)) for test, name in reasons), pl.lit(None, pl.String))
    return fusion.updated(events.select("event", accepted=reason.is_null(), filter=reason, rule=pl.lit(rule)))


def _prefer_resolved_breakpoints(fusion: Fusion, sample: Sample) -> Fusion:
    """A junction is better than the edge of a depth window, and breakpoints that two callers agree on are better yet.

    The second applies only to duplications and inversions, whose breakpoints the model had few examples of.
    """
    shared = (pl.col("callers") & (pl.col("callers") - 1)) != 0
    events = select_events(fusion, shared, pl.col("type").is_in(["DEL", "DUP", "INV"]))
    calls = member_calls(fusion, sample, events["event"], "caller", "start", "end", "type", "precise", "by_depth")
    site = fusion.sites.select("start", "end", "type")[calls["event"]]
    chosen = (calls["start"] == site["start"]) & (calls["end"] == site["end"])
    calls = calls.with_columns(chosen=chosen, junction=IS_JUNCTION).filter(pl.col("type") == site["type"])
    doubtful = calls.filter((pl.col("type") != "DEL") | (pl.col("chosen") & ~pl.col("junction")))
    calls = calls.join(doubtful, "event", "semi")
    near = pl.max_horizontal((pl.col(name) - pl.col(f"{name}_right")).abs() for name in ("start", "end")) <= EXACT_BP
    junctions = calls.filter("junction").unique(["event", "caller"], keep="first", maintain_order=True)
    agreed = junctions.join(junctions, "event").filter(near, pl.col("caller") != pl.col("caller_right"))
    best = (
        calls.with_columns(agreed=pl.col("call").is_in(agreed["call"].implode()))
        .sort("junction", "agreed", "chosen", "precise", -pl.col("call"))
        .unique("event", keep="last")
    )
    return fusion.updated(
        best.filter(~pl.col("chosen")).select("event", "start", "end", size=pl.col("end") - pl.col("start"))
    )


def _keep_copy_numbers(fusion: Fusion, calls: pl.DataFrame) -> Fusion:
    """An event takes the copy number of its longest depth call."""
    found = fusion.members.join(calls.select("call", "size", "copies").drop_nulls(), "call")
    longest = found.sort("size", "call").unique("event", keep="last")
    is_cnv = fusion.sites["type"].gather(longest["event"]).is_in(["DEL", "DUP"])
    return fusion.updated(longest.filter(is_cnv).select("event", copy_number="copies"))


def _pass_depth_changes(fusion: Fusion, sample: Sample, found: depth.DepthChanges) -> Fusion:
    """Make one passing event of each clean change, from the events that match it and those of its fragments."""
    if (changes := found.changes).is_empty():
        return fusion
    events = select_events(fusion, IS_CNV, pl.col("size") >= LARGE_BP * MATCH_OVERLAP)
    pairs = cross_pairs(changes, events, MATCH_OVERLAP)
    matching = pl.DataFrame({"change": pairs.first, "event": events["event"][pairs.second], "overlap": pairs.overlap})
    # A fragment that the model passed with a junction of its own is a variant inside this one, and stays apart.
    fragments = found.fragments.join(fusion.members, "call")
    calls = member_calls(fusion, sample, fragments["event"], "by_depth")
    apart = calls.filter(IS_JUNCTION, fusion.sites["accepted"].gather(calls["event"]))
    fragments = fragments.join(apart, "event", "anti").select("change", "event", overlap=0.0)
    parts = pl.concat([matching, fragments])
    parts = parts.hstack(fusion.sites.select("probability", "size")[parts["event"]])
    parts = parts.sort("overlap", "change").unique("event", keep="last")
    parts = parts.sort(pl.col("overlap") > 0, "probability", "size", "event")
    parts = parts.with_columns(into=pl.col("event").last().over("change"))

    heads = parts.filter(pl.col("event") == pl.col("into")).select("change", "event").join(changes, "change")
    fusion = fusion.updated(heads.select("event", "start", "end", "size", "type", "copy_number", "genotype"))
    return _decide(fusion, heads, "depth").merged(parts["event"], parts["into"])


def _require_depth_calls(fusion: Fusion, calls: pl.DataFrame, overrulable: pl.Expr) -> Fusion:
    """Reject a large event where the depth callers saw no change, and a very large one unless the change was clean."""
    events = select_events(
        fusion, "accepted", IS_CNV, pl.col("size") >= LARGE_BP, pl.col("rule").is_null(), overrulable
    )
    if len(calls) >= MIN_CALLS_TO_JUDGE:  # No call on a whole contig then means that it was skipped.
        events = events.filter(
            pl.col("chrom").is_in(calls["chrom"].unique().implode()) | (pl.col("size") >= VERY_LARGE_BP)
        )
    calls = calls.filter(~depth.is_unchanged(pl.col("ratio")).fill_null(False)).join(events, "chrom", "semi")
    loss, gain = (pl.Series(fraction_covered(events, calls.filter(type=kind))) for kind in ("DEL", "DUP"))
    events = events.with_columns(seen=pl.when(pl.col("type") == "DEL").then(loss).otherwise(gain) >= MIN_DEPTH_SUPPORT)
    events = events.filter(~pl.col("seen") | (pl.col("size") >= VERY_LARGE_BP))
    return _decide(fusion, events, "depth", (pl.col("seen"), "UnclearDepth"), (~pl.col("seen"), "NoDepthChange"))


def _use_depth_from_junction_callers(fusion: Fusion, sample: Sample, overrulable: pl.Expr) -> Fusion:
    """With no depth caller, use the depth that DELLY, TIDDIT or duphold measured across their own calls."""
    events = select_events(fusion, IS_CNV, pl.col("size") >= LARGE_BP, overrulable)
    calls = member_calls(fusion, sample, events["event"], "caller", "passed", "precise", "read_depth_ratio")
    evidence = calls.group_by("event").agg(
        ratio=pl.col("read_depth_ratio").median(), resolved=pl.col("caller").filter("passed", "precise").n_unique()
    )
    ratio, resolved = pl.col("ratio"), pl.col("resolved")
    unchanged = depth.is_unchanged(ratio)
    clean = depth.near_whole_copies(ratio, depth.TOLERANCE) & (ratio <= depth.MAX_COPIES / 2)
    unsupported = ratio.is_null() & (resolved < min(UNSCORED_VOTES, len(sample.callers)))
    unclear = (pl.col("size") >= VERY_LARGE_BP) & (unsupported | ~clean)
    changed = pl.when("accepted").then(unchanged | unclear).otherwise(clean & (resolved >= UNSCORED_VOTES))
    events = events.join(evidence, "event").filter(changed)
    return _decide(fusion, events, "depth", (unchanged, "NoDepthChange"), (unclear, "UnclearDepth"))


def _judge_inversions(fusion: Fusion, sample: Sample, overrulable: pl.Expr) -> Fusion:
    """Pass an inversion when several callers resolve both junctions. Reject a very large one otherwise."""
    very_large = pl.col("size") >= VERY_LARGE_BP
    events = select_events(fusion, pl.col("type") == "INV", overrulable | very_large)
    calls = member_calls(
        fusion, sample, events["event"], "caller", "passed", "precise", "strands", "junction_overlap_bp"
    )
    whole, precise, overlap = pl.col("strands").is_null(), pl.col("precise"), pl.col("junction_overlap_bp")
    evidence = (
        calls.filter("passed")
        .group_by("event")
        .agg(
            votes=pl.col("caller").n_unique(),
            whole=whole.any(),
            resolved=pl.col("caller").filter(whole & precise).n_unique(),
            overlap=pl.coalesce(overlap.filter(precise).min(), overlap.min()),
        )
    )
    events = events.join(evidence, "event", "left")
    copied = pl.col("overlap") > MAX_JUNCTION_OVERLAP_BP
    # One caller's two junctions are enough if they are seen to meet, and other callers support the event.
    votes_needed = pl.when(very_large).then(_votes_needed(sample, "INV")).otherwise(SHORT_INVERSION_VOTES)
    abutting = ~copied & (pl.col("resolved") > 0) & (pl.col("votes") >= votes_needed)
    resolved = (pl.col("resolved") >= UNSCORED_VOTES) & ~copied.fill_null(False)
    events = events.with_columns(strong=(abutting | resolved).fill_null(False))
    fusion = _decide(fusion, events.filter("strong", ~pl.col("accepted")), "inversion")
    # Inbred strains do differ by megabases, so in those the model may pass one that is homozygous.
    genotypes = fusion.sites["genotype"].filter(fusion.sites["accepted"])
    inbred = (genotypes == "1/1").sum() > max(INBRED_HOMOZYGOSITY * genotypes.count(), MIN_CALLS_TO_JUDGE)
    fixed = pl.col("genotype").eq_missing("1/1") & inbred
    weak = events.filter("accepted", ~pl.col("strong"), very_large, overrulable, ~fixed)
    reasons = (~pl.col("whole").fill_null(False), "OneJunction"), (copied, "InsertedCopy"), (pl.lit(True), "FewCallers")
    return _decide(fusion, weak, "inversion", *reasons)


def _votes_needed(sample: Sample, kind: str) -> int:
    """Two callers, or one if no other reports this type at all."""
    return min(UNSCORED_VOTES, sample.calls["caller"].filter(sample.calls["type"] == kind).n_unique())


def _judge_translocations(fusion: Fusion, sample: Sample) -> Fusion:
    """Pass a translocation when two callers pass each of two reciprocal junctions that do not overlap. Link those."""
    events = select_events(fusion, pl.col("type") == "TRA", pl.col("pass_callers") != 0)
    fusion = _decide(fusion, events.filter("accepted"), "translocation", (pl.lit(True), "OneJunction"))
    pairs = _reciprocal_pairs(events, min_votes=_votes_needed(sample, "TRA"))
    junctions = pl.concat(
        pairs.select("overlap", event=side, link=pl.int_range(1, pl.len() + 1)) for side in ("first", "second")
    )
    calls = member_calls(fusion, sample, junctions["event"], "caller", "passed", "precise", "strands").filter("passed")
    calls = calls.join(junctions, "event")
    # A call of unknown orientation may be of either junction, so it counts for both.
    unoriented = calls.filter(pl.col("strands").is_null()).drop("event").join(junctions.select("event", "link"), "link")
    votes = (
        pl.concat([calls, unoriented], how="diagonal")
        .group_by("link", "event")
        .agg(pl.col("caller").n_unique(), pl.col("precise").any())
    )
    supported = (pl.col("caller").min() >= _votes_needed(sample, "TRA")) & pl.col("precise").any()
    junctions = junctions.join(votes.group_by("link").agg(supported=supported), "link")
    copied = pl.col("overlap") > MAX_JUNCTION_OVERLAP_BP
    fusion = _decide(fusion, junctions, "translocation", (copied, "InsertedCopy"), (~pl.col("supported"), "FewCallers"))
    return fusion.updated(junctions.filter(~copied).select("event", link=pl.col("link").rank("dense")))


def _reciprocal_pairs(events: pl.DataFrame, min_votes: int) -> pl.DataFrame:
    """Events `first` and `second` that join the opposite sides of two breakpoints, and the bases that both keep."""
    routes = events.select(pl.struct("chrom", "mate_chrom").rank("dense").cast(pl.Int64)).to_series()
    starts = (routes * CONTIG_STRIDE + events["start"]).to_numpy()
    one, other = window_pairs(starts, starts + MAX_JUNCTION_GAP_BP)
    columns = events.select("event", "start", "mate_pos", "strands", votes=pl.col("pass_callers").bitwise_count_ones())
    votes = columns["votes"].to_numpy()
    one, other = np.array([one, other])[:, np.maximum(votes[one], votes[other]) >= min_votes]
    pairs = columns[np.r_[one, other]].hstack(columns[np.r_[other, one]].select(pl.all().name.suffix("_2")))
    # A "+" side keeps the bases up to its position, and a "-" side those from its position on.
    mate_shift = pl.col("mate_pos") - pl.col("mate_pos_2")
    overlaps = (
        pl.col("start") - pl.col("start_2"),
        pl.when(pl.col("strands") == "++").then(mate_shift).otherwise(-mate_shift),
    )
    return (
        pairs.filter(
            pl.col("strands").replace_strict(RECIPROCAL_STRANDS, default=None) == pl.col("strands_2"),
            mate_shift.abs() <= MAX_JUNCTION_GAP_BP,
        )
        .sort(-pl.min_horizontal("votes", "votes_2").cast(pl.Int64), mate_shift.abs(), "event", "event_2")
        .filter(pl.col("event").is_first_distinct() & pl.col("event_2").is_first_distinct())
        .select(first="event", second="event_2", overlap=pl.max_horizontal(overlaps) + 1)
    )


def _mark_imprecise(fusion: Fusion, sample: Sample) -> Fusion:
    """Give confidence intervals to each event whose breakpoints are those of an imprecise call, or of depth alone."""
    events, calls = fusion.members["event"].to_numpy(), fusion.members["call"].to_numpy()
    offsets = np.abs(sample.calls["start"].to_numpy()[calls] - fusion.sites["start"].to_numpy()[events])
    precise = sample.calls.select(pl.col("precise") & IS_JUNCTION).to_series().to_numpy()[calls]
    nearest = best_of_groups(events, precise - 2 * np.maximum(offsets, EXACT_BP))
    nearest = nearest[~precise[nearest]]
    found = sample.calls.select("start_margin_bp", "end_margin_bp", "size", junction=IS_JUNCTION)[calls[nearest]]
    by_size = (pl.col("size") // 20).clip(DEFAULT_MARGIN_BP, MAX_DEPTH_MARGIN_BP)
    default = pl.when("junction").then(DEFAULT_MARGIN_BP).otherwise(by_size)
    margins = found.select(pl.col("start_margin_bp", "end_margin_bp").replace(0, None).fill_null(default))
    return fusion.updated(margins.with_columns(event=events[nearest]))
