"""The cohort merge, on tables."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svweave.cohort.merge import CARRIER_COLUMNS, MergeSettings, merge_cohort
from svweave.core.kernels.centres import SearchWindows, nearest_centres

SETTINGS = MergeSettings(min_overlap=0.7, max_distance_bp=200)


def interval(sample, start, end, kind="DEL", **more):
    return {"sample": sample, "chrom": "1", "start": start, "end": end, "type": kind, "size": end - start, **more}


def insertion(sample, start, size, **more):
    return interval(sample, start, start, "INS", **more) | {"size": size}


def translocation(sample, start, mate_pos, mate_chrom="2", strands="+-"):
    mate = {"mate_chrom": mate_chrom, "mate_pos": mate_pos, "strands": strands}
    return interval(sample, start, start, "TRA", **mate) | {"size": None}


def merge(calls):
    table = pl.DataFrame(calls, schema=CARRIER_COLUMNS).with_row_index("call")
    return merge_cohort(table, SETTINGS)


def groups(calls):
    return sorted(merge(calls).carriers.group_by("site").agg(pl.col("call").sort())["call"].to_list())


@pytest.mark.parametrize(
    ("first", "second", "joined"),
    [
        (interval(0, 1000, 1051), interval(1, 1050, 1110), False),
        (insertion(0, 1000, 600), insertion(1, 1000, 7000), False),
        (interval(0, 100_000, 600_000), interval(1, 105_000, 605_000), True),
        (interval(0, 1000, 1100), insertion(1, 1002, 100), False),
        (interval(0, 1000, 2000), interval(1, 1000, 2000, "DUP"), False),
        (interval(0, 1000, 2000), interval(1, 1000, 1700), True),
        (interval(0, 1000, 2000), interval(1, 1000, 1699), False),
        (interval(0, 1000, 2000, "INV", strands="++"), interval(1, 1001, 2001, "INV", strands="--"), True),
        (insertion(0, 1000, 300), insertion(1, 1200, 280), True),
        (insertion(0, 1000, 300), insertion(1, 1201, 300), False),
        (insertion(0, 1000, 6000), insertion(1, 1010, None), True),
        (translocation(0, 1000, 5000), translocation(1, 1100, 4900), True),
        (translocation(0, 1000, 5000), translocation(1, 1000, 5300), False),
        (translocation(0, 1000, 5000), translocation(1, 1000, 5000, mate_chrom="3"), False),
        (translocation(0, 1000, 5000), translocation(1, 1000, 5000, strands="++"), False),
    ],
)
def test_which_calls_are_one_site(first, second, joined):
    assert groups([first, second]) == ([[0, 1]] if joined else [[0], [1]])


def test_a_ladder_of_calls_does_not_chain():
    found = groups([interval(n, 1000 + 100 * n, 2000 + 100 * n) for n in range(50)])
    assert max(group[-1] - group[0] for group in found) <= 6


def test_the_commonest_variant_stands_for_the_site():
    calls = [interval(0, 990, 2000), interval(1, 1000, 2010), interval(2, 1000, 2010), interval(3, 1020, 1990)]
    assert merge(calls).sites.select("start", "end", "size").rows() == [(1000, 2010, 1010)]


def test_a_resolved_insertion_stands_for_the_site():
    calls = [insertion(0, 1000, None), insertion(1, 1000, None), insertion(2, 1004, 60, sequence="A" * 60)]
    assert merge(calls).sites.select("start", "size", "sequence").rows() == [(1004, 60, "A" * 60)]


def test_an_insertion_of_unknown_size_does_not_bridge_two_sizes():
    assert groups([insertion(0, 1000, 600), insertion(1, 1001, None), insertion(2, 1020, 7000)]) == [[0, 1], [2]]


def test_two_calls_of_one_sample_are_two_sites():
    calls = [interval(0, 1000, 2000), interval(1, 1000, 2000), interval(0, 1050, 2000), interval(1, 1060, 2000)]
    assert groups(calls) == [[0, 1], [2, 3]]


def test_a_huge_deletion_leaves_small_ones_alone():
    small = [interval(sample, 10_000 * n, 10_000 * n + 300 + sample) for n in range(1, 3000) for sample in (0, 1)]
    assert groups([*small, interval(0, 0, 140_000_000)]) == [*groups(small), [len(small)]]


def test_a_pile_costs_one_look_at_each_item():
    count = 100_000
    zeros, looks = np.zeros(count, dtype=np.int64), []

    def distance(_, others):
        looks.append(len(others))
        return np.full(len(others), 0.5)

    centres, _ = nearest_centres(SearchWindows(zeros, zeros, np.arange(count), zeros + count), distance)
    assert (sum(looks), set(centres)) == (count, {0})


def test_a_pile_from_one_sample_stays_whole():
    assert merge([interval(0, n, 1_000_000 + n) for n in range(20_000)]).sites.height == 20_000


positions, sizes = st.integers(0, 600), st.integers(50, 500)
variants = st.one_of(
    st.builds(lambda start, size: interval(0, start, start + size), positions, sizes),
    st.builds(insertion, st.just(0), positions, st.none() | sizes),
    st.builds(translocation, st.just(0), positions, positions),
)


def gap(one, other):
    """The documented distance, as a share of the tolerance."""
    if one["type"] != other["type"]:
        return np.inf
    apart, slack = abs(one["start"] - other["start"]) / 200, 1 - 0.7
    if one["type"] == "TRA":
        return max(apart, abs(one["mate_pos"] - other["mate_pos"]) / 200)
    if None in (one["size"], other["size"]):
        return apart
    longer = max(one["size"], other["size"])
    if one["type"] == "INS":
        return max(apart, abs(one["size"] - other["size"]) / (longer * slack))
    shared = min(one["end"], other["end"]) - max(one["start"], other["start"])
    return (longer - shared) / (longer * slack)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(variants, min_size=1, max_size=30, unique_by=str))
def test_agrees_with_comparing_every_pair(drawn):
    drawn.sort(key=lambda call: (call["size"] is None, call["start"], call["size"] or 0, call.get("mate_pos", 0)))
    centres = []
    for call in drawn:
        if all(gap(centre, call) > 1 for centre in centres):
            centres.append(call)
    nearest = [min(centres, key=lambda centre: gap(centre, call)) for call in drawn]
    expected = [[n for n, found in enumerate(nearest) if found is centre] for centre in centres]
    assert groups([call | {"sample": n} for n, call in enumerate(drawn)]) == sorted(expected)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 3), variants), max_size=30, unique_by=str), st.randoms())
def test_each_call_is_one_carrier_of_a_site_like_it_in_any_order(drawn, random):
    calls = [call | {"sample": sample} for sample, call in drawn]
    cohort = merge(calls)
    assert sorted(cohort.carriers["call"]) == list(range(len(calls)))
    assert not cohort.carriers.select("site", "sample").is_duplicated().any()
    assert cohort.sites["id"].is_unique().all()
    for call, site in cohort.carriers.select("call", "site").rows():
        assert gap(calls[call], cohort.sites.row(site, named=True)) <= 1
    shuffled = merge(random.sample(calls, len(calls)))
    assert shuffled.sites.equals(cohort.sites)
    assert sorted(shuffled.carriers.select("site", "sample").rows()) == sorted(cohort.carriers["site", "sample"].rows())
