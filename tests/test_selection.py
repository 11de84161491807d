from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svweave.core.errors import InputError
from svweave.verify.candidates import Candidates, add_counts, count_cells, with_cells
from svweave.verify.draws import allocate, round_systematically
from svweave.verify.limits import Limits
from svweave.verify.selection import STRATEGIES, select
from svweave.verify.source import as_source
from verification_data import as_text_rows, labelled_events, text_rows

EVENTS = labelled_events()
# 100 calls at each of three overlap levels.
LEVELS = text_rows(a=range(300), b=range(200), c=range(100))
small_inputs = st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(0, 25).map(str)), min_size=1, max_size=60)


def as_candidates(events):
    return Candidates.of(add_counts(as_source(events).map(lambda _, calls: count_cells(with_cells(calls)))))


def by_overlap(targets):
    counts = Counter(names.count(",") + 1 for names in targets["callers"])
    return [counts[level] for level in (1, 2, 3)]


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(derandomize=True, max_examples=10, deadline=None)
@given(small_inputs, st.integers(1, 30))
def test_the_budget_is_spent_exactly_whatever_the_order_of_the_rows(strategy, rows, budget):
    calls = pl.DataFrame(rows, ["caller", "call"], orient="row")
    targets = select(calls, budget, strategy)
    assert len(targets) == targets["call"].n_unique() == min(budget, calls["call"].n_unique())
    assert set(targets["call"]) <= set(calls["call"])
    assert targets["selection_probability"].is_between(0, 1, "right").all()
    assert select(pl.concat([calls.reverse(), calls]), budget, strategy).equals(targets)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_stated_probabilities_are_how_often_calls_are_drawn(strategy):
    candidates, rng, repeats = as_candidates(labelled_events(200)), np.random.default_rng(0), 300
    draws = [STRATEGIES[strategy](candidates, 60, rng) for _ in range(repeats)]
    drawn = np.bincount(np.concatenate([draw.chosen for draw in draws]), minlength=200) / repeats
    cells = candidates.cell_of(np.arange(200))
    assert np.abs(drawn - np.mean([draw.selection_probabilities for draw in draws], axis=0)[cells]).max() < 0.11
    assert drawn[candidates.overlap[cells] == 0].mean() > 0.02


@pytest.mark.parametrize(
    ("strategy", "budget", "expected"),
    [
        ("equal-per-overlap", 66, [22, 22, 22]),
        ("increasing-with-overlap", 66, [11, 22, 33]),
        ("decreasing-with-overlap", 66, [36, 18, 12]),
        ("increasing-with-overlap", 250, [50, 100, 100]),
        # Of 9 cells, level 3 takes 90//9, 80//8 and 70//7; level 2 has an empty cell, then 60//5 and 48//4.
        ("directed", 90, [36, 24, 30]),
    ],
)
def test_shares_of_overlap_levels(strategy, budget, expected):
    assert by_overlap(select(LEVELS, budget, strategy)) == expected


def test_what_one_caller_cannot_use_is_shared_equally():
    targets = select(text_rows(a=range(2), b=range(100, 200), c=range(200, 900)), 30, "equal-per-caller")
    assert Counter(targets["callers"]) == {"a": 2, "b": 14, "c": 14}


def test_stratified_gives_each_stratum_its_share():
    calls = text_rows(a=range(900), b=range(600, 1000), c=range(950, 1200))
    for seed in range(5):
        for (names,), drawn in select(calls, 60, seed=seed).group_by("callers"):
            size = {"a": 600, "a,b": 300, "b": 50, "b,c": 50, "c": 200}[names]
            assert abs(len(drawn) - size * drawn["selection_probability"][0]) < 1


def test_stratified_favours_uncertain_calls_and_leaves_out_none():
    candidates = as_candidates(EVENTS)
    chances = STRATEGIES["stratified"](candidates, 200, np.random.default_rng(0)).selection_probabilities
    assert chances[np.abs(candidates.priors - 0.5) < 0.2].mean() > 3 * chances[candidates.priors < 0.01].mean()
    assert chances.min() >= 0.1 * 200 / len(EVENTS)


def test_more_strata_than_assays():
    rng = np.random.default_rng(0)
    calls = text_rows(**{f"caller{number}": rng.choice(3000, 150) for number in range(200)})
    assert [len(select(calls, 20, strategy)) for strategy in STRATEGIES] == [20] * len(STRATEGIES)


def test_candidates_that_nobody_passed_are_still_drawn():
    rejected = EVENTS.filter(pl.col("pass_callers").list.len() == 0, accepted=False)
    assert [len(select(rejected, 20, strategy)) for strategy in STRATEGIES] == [20] * len(STRATEGIES)


def test_the_seed_decides_and_is_recorded():
    first, again, other = (select(EVENTS, 50, seed=seed) for seed in (7, 7, 8))
    assert first.equals(again)
    assert set(first["call"]) != set(other["call"])
    assert set(first["seed"]) == {"7"}


def test_by_default_only_calls_that_primers_can_try_are_drawn():
    events = EVENTS.with_columns(
        type=pl.col("type").replace("DUP", "INV"), strands=pl.when(pl.col("sample") == "A").then(pl.lit("+-"))
    )
    left_out = events.join(select(events, 9999), "call", "anti")
    assert left_out.filter(type="TRA").equals(events.filter(type="TRA"))
    assert set(left_out.filter(pl.col("type") != "TRA")["type"]) == {"INV"}
    assert left_out["size"].max() < 64
    asked = select(events, 9999, limits=Limits(("TRA",), designable=True))
    assert set(asked["call"]) == set(events.filter(type="TRA", sample="A")["call"])


def test_limits_by_type_size_and_sample():
    targets = select(EVENTS, 9999, limits=Limits(("DEL", "TRA"), 100, 500, ("B",)))
    wanted = EVENTS.filter(pl.col("size").is_between(100, 500), type="DEL", sample="B")
    assert sorted(targets["call"]) == sorted(wanted["call"])


def test_known_variants_are_matched_by_overlap_under_either_contig_name():
    known = EVENTS.filter(type="DEL").with_columns(pl.col("start", "end") + 10, chrom=pl.lit("1"))
    assert set(select(EVENTS, 9999, limits=Limits(), known=known)["call"]) == set(
        EVENTS.filter(pl.col("type") != "DEL")["call"]
    )
    with pytest.raises(InputError, match="share no contig"):
        select(EVENTS, 10, known=known.with_columns(chrom=pl.lit("II")))


def test_a_second_round_leaves_out_the_first():
    first = select(LEVELS, 200)
    second = select(LEVELS, 200, earlier=first)
    assert sorted([*first["call"], *second["call"]]) == sorted(LEVELS["call"].unique())
    assert (set(second["round"]), set(second["population"])) == ({2}, set(first["population"]))


@pytest.mark.parametrize(
    ("calls", "options", "message"),
    [
        (EVENTS, {"strategy": "best"}, "no strategy 'best'"),
        (EVENTS, {"limits": Limits(types=("SNV",))}, "no type 'SNV'"),
        (EVENTS, {"limits": Limits(samples=("C",))}, "no sample 'C'. Choose from A, B"),
        (EVENTS, {"limits": Limits(min_size_bp=5000)}, "none of the 4000 calls"),
        (as_text_rows(EVENTS), {"limits": Limits(types=("DEL",))}, "plain text has no type"),
        (pl.concat([EVENTS, EVENTS[0]]), {}, "two fused calls are named"),
    ],
)
def test_impossible_requests_are_refused(calls, options, message):
    with pytest.raises(InputError, match=message):
        select(calls, 10, **options)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 1000), st.integers(1, 9)), min_size=1, max_size=12), st.integers(1, 60))
def test_shares_are_those_of_slow_pouring(pairs, total):
    weights, limits = np.array(pairs, float).T
    low, high = 0.0, 10.0
    for _ in range(60):
        level = (low + high) / 2
        low, high = (level, high) if np.minimum(level * weights, limits).sum() < total else (low, level)
    shares = allocate(total, weights, limits)
    assert shares == pytest.approx(np.minimum(high * weights, limits))
    rounded = round_systematically(shares, np.random.default_rng(0))
    assert rounded.sum() == min(total, limits.sum())
    assert (np.abs(rounded - shares) < 1).all()
