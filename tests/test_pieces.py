"""The piece and Mantel kernels against slow, obvious versions."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svweave.core.kernels.mantel import mantel
from svweave.core.kernels.pieces import bases_by_group, cut_pieces, one_overlapping, shared_and_union, weighted_sums

OWNERS = (0, 1, 2, 62)
intervals = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 15), st.sampled_from(OWNERS)), max_size=12)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


def arrays(items):
    starts, sizes, owners = np.array(items, np.int64).reshape(-1, 3).T
    return starts, starts + sizes, owners


def bases_of(items, owner):
    return {base for start, size, own in items if own == owner for base in range(start, start + size)}


@seeded
@given(intervals)
def test_each_base_of_a_piece_has_the_owners_that_cover_it(items):
    covered = {owner: bases_of(items, owner) for owner in OWNERS}
    expected = [(base, sum(1 << owner for owner in OWNERS if base in covered[owner])) for base in range(60)]
    pieces = zip(*cut_pieces(*arrays(items)), strict=True)
    found = [(base, group) for start, end, group in pieces for base in range(start, end)]
    assert found == [item for item in expected if item[1]]


@seeded
@given(intervals)
def test_shared_and_union_count_each_base_once(items):
    starts, ends, groups = cut_pieces(*arrays(items))
    shared, union = shared_and_union(*bases_by_group(groups, ends - starts), 63)
    for first, second in permutations(OWNERS, 2):
        assert shared[first, second] == len(bases_of(items, first) & bases_of(items, second))
        assert union[first, second] == len(bases_of(items, first) | bases_of(items, second))


def test_rounding_never_makes_a_union_smaller_than_what_is_shared():
    random = np.random.default_rng(0)
    for _ in range(50):
        shared, union = shared_and_union(random.integers(0, 32, 99) | 0b10001, random.random(99) * 1e4, 5)
        assert (union >= shared).all()


@seeded
@given(intervals)
def test_weighted_sums_add_up_the_bases_of_each_interval(items):
    lefts, rights, owners = arrays(items)
    starts, ends, _ = cut_pieces(lefts, rights, owners)
    values = np.arange(1.0, len(starts) + 1)
    per_base = np.zeros(60)
    for start, end, value in zip(starts, ends, values, strict=True):
        per_base[start:end] = value
    expected = [per_base[left:right].sum() for left, right in zip(lefts, rights, strict=True)]
    assert weighted_sums(lefts, rights, starts, ends, values).tolist() == expected


@seeded
@given(intervals, intervals)
def test_one_overlapping_finds_an_overlap_exactly_when_there_is_one(items, others):
    (starts, ends, _), (other_starts, other_ends, _) = arrays(items), arrays(others)
    overlaps = (starts[:, None] < other_ends) & (other_starts < ends[:, None])
    rows, chosen = one_overlapping(starts, ends, other_starts, other_ends)
    assert rows.tolist() == np.flatnonzero(overlaps.any(axis=1)).tolist()
    assert overlaps[rows, chosen].all()


def distances_between(points):
    return np.abs(points[:, None] - points)[None]


def test_mantel_is_exact_for_few_objects():
    generator = np.random.default_rng(1)
    first, second = (distances_between(generator.random(5)) for _ in range(2))
    upper = np.triu_indices(5, 1)
    every = [
        np.corrcoef(first[0][upper], second[0][np.ix_(order, order)][upper])[0, 1] for order in permutations(range(5))
    ]
    assert mantel(first, second, generator) == pytest.approx((every[0], np.mean(np.array(every) >= every[0])))


def test_mantel_tells_related_matrices_from_unrelated_ones():
    generator = np.random.default_rng(2)
    points = generator.random(20)
    related, unrelated = points + generator.normal(0, 0.05, 20), generator.random(20)
    assert mantel(distances_between(points), distances_between(related), generator)[1] == 0.001
    assert mantel(distances_between(points), distances_between(unrelated), generator)[1] > 0.05
    assert mantel(distances_between(points), np.ones((1, 20, 20)), generator) is None
