"""Interval and pair kernels, and matching, against slow and obvious versions."""

from itertools import combinations, product

import numpy as np
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from svweave.core.calls import SIZED_TYPES, SvType
from svweave.core.kernels.intervals import covered_bases, expand_ranges, merge_intervals
from svweave.core.kernels.pairs import (
    MAX_NEIGHBOURS,
    best_of_groups,
    claim_neighbours,
    rank_by,
    sized_window_pairs,
    window_pairs,
)
from svweave.core.matching import match

seeded = settings(derandomize=True, deadline=None, max_examples=60)
interval = st.tuples(st.integers(0, 80), st.integers(0, 40)).map(lambda pair: (pair[0], sum(pair)))
intervals = st.lists(interval, max_size=20)


def columns(rows, count=2):
    return np.array(rows, np.int64).reshape(-1, count).T


def bases(spans):
    return {base for start, end in spans for base in range(start, end)}


def unordered(first, second):
    return sorted(tuple(sorted(pair)) for pair in zip(first.tolist(), second.tolist(), strict=True))


def within_reach(spans):
    return [(i, j) for (i, a), (j, b) in combinations(enumerate(spans), 2) if a[0] <= b[1] and b[0] <= a[1]]


@seeded
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_expand_ranges(ranges):
    expected = [(owner, index) for owner, (low, high) in enumerate(ranges) for index in range(low, high)]
    assert list(zip(*expand_ranges(*columns(ranges)), strict=True)) == expected


@seeded
@given(intervals)
def test_merge_intervals(spans):
    starts, ends = merge_intervals(*columns(spans))
    assert bases(zip(starts, ends, strict=True)) == bases(spans)
    assert (starts[1:] > ends[:-1]).all()


@seeded
@given(intervals, intervals)
def test_covered_bases(spans, regions):
    expected = [len(bases([span]) & bases(regions)) for span in spans]
    assert covered_bases(*columns(spans), *columns(regions)).tolist() == expected


@seeded
@given(intervals)
def test_window_pairs(spans):
    assert unordered(*window_pairs(*columns(spans))) == within_reach(spans)


@seeded
@given(st.lists(st.tuples(interval, st.integers(1, 5000)), max_size=25))
def test_sized_window_pairs(items):
    spans, sizes = [span for span, _ in items], np.array([size for _, size in items], np.int64)
    found = unordered(*sized_window_pairs(*columns(spans), sizes))
    ratios = {pair: sizes[list(pair)].max() / sizes[list(pair)].min() for pair in within_reach(spans)}
    assert len(found) == len(set(found))
    assert {pair for pair in ratios if ratios[pair] <= 4} <= set(found) <= {p for p in ratios if ratios[p] < 16}


def test_a_pile_gives_a_linear_number_of_pairs():
    first, _ = window_pairs(np.zeros(20_000, np.int64), np.ones(20_000, np.int64))
    assert 20_000 <= len(first) <= 20_000 * MAX_NEIGHBOURS


@seeded
@given(st.permutations(range(10)), st.sets(st.sampled_from(list(combinations(range(10), 2)))))
def test_claim_neighbours(ranks, edges):
    leaders = {}
    for item in sorted(range(10), key=ranks.__getitem__):
        if leaders.setdefault(item, item) == item:
            for other in (sum(edge) - item for edge in edges if item in edge):
                leaders.setdefault(other, item)
    assert claim_neighbours(np.array(ranks), *columns(sorted(edges))).tolist() == [leaders[i] for i in range(10)]


@seeded
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3))))
def test_rank_by_and_best_of_groups(rows):
    order = sorted(range(len(rows)), key=rows.__getitem__)
    assert rank_by(*columns(rows)).tolist() == [order.index(row) for row in range(len(rows))]
    best = [rows.index(max(row for row in rows if row[0] == group)) for group in sorted(dict(rows))]
    assert best_of_groups(*columns(rows)).tolist() == best


@st.composite
def variants(draw):
    kind, start = draw(st.sampled_from(SIZED_TYPES)), draw(st.integers(0, 12)) * 50 + draw(st.integers(0, 1))
    size = draw(st.sampled_from([50, 100, 101, 255, 256, 510, 1024] + [None] * (kind == "INS")))
    return draw(st.sampled_from("112")), start, start if kind == "INS" else start + size, kind, size


def closeness(call, true):
    """None when the two do not match."""
    if (call[0], call[3]) != (true[0], true[3]):
        return None
    if call[3] == "INS":
        alike = not call[4] or not true[4] or 2 * min(call[4], true[4]) >= max(call[4], true[4])
        return -abs(call[1] - true[1]) if alike and abs(call[1] - true[1]) <= 500 else None
    overlap = len(bases([call[1:3]]) & bases([true[1:3]])) / max(call[4], true[4])
    return overlap if overlap >= 0.5 else None


@seeded
@given(*[st.lists(variants(), min_size=8, max_size=20)] * 2)
def test_match_takes_the_closest_pairs_first(calls, truth):
    pairs = [(closeness(calls[c], truth[t]), t, c) for c, t in product(range(len(calls)), range(len(truth)))]
    expected = {}
    for _, true, call in sorted((pair for pair in pairs if pair[0] is not None), reverse=True):
        if true not in expected.values():
            expected.setdefault(call, true)
    schema = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64, "type": SvType, "size": pl.Int64}
    found = match(*(pl.DataFrame(rows, schema, orient="row") for rows in (calls, truth)))
    assert dict(zip(*found, strict=True)) == expected
