import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from svweave.core.errors import InputError
from svweave.verify.estimation import estimate
from svweave.verify.limits import Limits
from svweave.verify.planning import replay, summarize
from svweave.verify.selection import STRATEGIES, select
from verification_data import as_text_rows, assay, labelled_events, text_rows, true_figures

WITH_TRANSLOCATIONS = labelled_events()
EVENTS = WITH_TRANSLOCATIONS.filter(pl.col("type") != "TRA")
MEASURES = ("precision", "recall", "f1")


def figures(calls, targets):
    return {row["caller"]: row for row in estimate(calls, targets).table.iter_rows(named=True)}


def assert_exact(found, events):
    for name, true in true_figures(events).items():
        for measure in MEASURES:
            assert [found[name][measure + end] for end in ("", "_low", "_high")] == pytest.approx([true[measure]] * 3)


def mean_f1_error(make_targets, repeats=12):
    true = true_figures(EVENTS)
    runs = [figures(EVENTS, make_targets(seed)) for seed in range(repeats)]
    return max(abs(np.mean([run[name]["f1"] for run in runs]) - true[name]["f1"]) for name in true)


def test_verifying_everything_over_two_rounds_gives_the_truth():
    first = select(EVENTS, 1000)
    both = pl.concat([first, select(EVENTS, 9999, earlier=first)])
    assert_exact(figures(EVENTS, assay(both, EVENTS)), EVENTS)


def test_limits_set_the_population_and_rounds_join_theirs():
    rounds = [assay(select(EVENTS, 9999, limits=Limits(types=(kind,))), EVENTS) for kind in ("DUP", "INS")]
    assert_exact(figures(EVENTS, rounds[0]), EVENTS.filter(type="DUP"))
    assert_exact(figures(EVENTS, pl.concat(rounds)), EVENTS.filter(pl.col("type").is_in(["DUP", "INS"])))


@pytest.mark.parametrize("calls", [EVENTS, as_text_rows(EVENTS)], ids=["fused", "text"])
def test_intervals_cover_and_stratified_beats_valection(calls):
    plan = summarize(replay(calls, EVENTS.select("call", "true"), ["stratified", "random"], [150], 120, seed=0))
    ours, theirs = plan.filter(strategy="stratified"), plan.filter(strategy="random")
    for measure in MEASURES:
        assert 0.92 < ours[f"{measure}_coverage"].mean() < 0.99
    assert ours["f1_bias"].abs().max() < 0.012
    assert 1.5 * ours["f1_rmse"].pow(2).mean() < theirs["valection_f1_rmse"].pow(2).mean()


def test_wrong_probabilities_cost_precision_but_do_not_bias():
    misled = EVENTS.with_columns(probability=1 - pl.col("probability"))
    plan = summarize(replay(misled, EVENTS.select("call", "true"), ["stratified"], [300], 60, seed=0))
    assert plan["f1_bias"].abs().max() < 0.015
    assert plan["f1_coverage"].mean() > 0.9


def test_rounds_of_different_strategies_are_weighed_without_bias():
    def two_rounds(seed):
        first = select(EVENTS, 200, "increasing-with-overlap", seed)
        return assay(pl.concat([first, select(EVENTS, 300, seed=seed, earlier=first)]), EVENTS)

    assert mean_f1_error(two_rounds) < 0.02


def test_failed_assays_are_missing_not_false():
    def half_failed(seed):
        targets = assay(select(EVENTS, 800, seed=seed), EVENTS)
        return targets.with_columns(result=pl.when(pl.int_range(pl.len()) % 2 == 0).then("result"))

    assert mean_f1_error(half_failed) < 0.02
    assert estimate(EVENTS, half_failed(0)).notes[0].startswith("400 of 800 targets have a result")


def test_a_type_with_no_result_is_pointed_out():
    targets = assay(select(WITH_TRANSLOCATIONS, 300, limits=Limits()), EVENTS)
    targets = targets.with_columns(result=pl.when(pl.col("type") != "TRA").then("result"))
    assert "No TRA target has a result" in estimate(None, targets).notes[-1]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_call_and_result_alone_give_the_same_figures(strategy):
    targets = assay(select(EVENTS, 400, strategy), EVENTS)
    whole, bare = estimate(EVENTS, targets), estimate(EVENTS, targets.select("call", "result"))
    assert f"'{strategy}'" in bare.notes[-1]
    assert bare.table["f1"].to_list() == pytest.approx(whole.table["f1"].to_list(), abs=0.01)


@pytest.mark.parametrize(
    "picked", [select(EVENTS, 200, limits=Limits(types=("DEL",))), EVENTS.filter("accepted").head(200)]
)
def test_a_bare_list_that_was_limited_or_picked_is_refused(picked):
    with pytest.raises(InputError, match="limited or picked by hand"):
        estimate(EVENTS, assay(picked.select("call"), EVENTS))


def test_valection_figures_by_hand():
    calls = text_rows(a=range(10), b=[8, 9, 10], c=[11])
    targets = select(calls, 12).with_columns(
        result=pl.col("call").replace_strict({"0": True, "1": False, "2": False, "9": True, "10": True}, default=None)
    )
    a, _, c = figures(calls, targets).values()
    assert (a["valection_precision"], a["valection_recall"], a["valection_f1"]) == pytest.approx((1 / 2, 2 / 3, 4 / 7))
    assert a["weighted_precision"] == pytest.approx((8 * 1 / 3 + 2 * 1) / 10)
    assert (c["verified"], c["valection_precision"], c["weighted_f1"]) == (0, None, None)
    assert (c["precision_low"], c["precision_high"]) == pytest.approx((0, 1))


@pytest.mark.parametrize("result", [True, False])
def test_unanimous_results_still_leave_doubt(result):
    calls = text_rows(a=range(5000))
    row = figures(calls, select(calls, 50).with_columns(result=result))["a"]
    assert row["precision"] == pytest.approx(float(result), abs=1e-9)
    assert row["precision_high"] - row["precision_low"] == pytest.approx(1.96**2 / (50 + 1.96**2), abs=0.005)  # Wilson


def test_repeated_rows_count_once_unless_they_disagree():
    targets = assay(select(EVENTS, 100), EVENTS)
    assert estimate(EVENTS, pl.concat([targets.reverse(), targets])).table.equals(estimate(EVENTS, targets).table)
    with pytest.raises(InputError, match="true in one row and false in another"):
        estimate(EVENTS, pl.concat([targets, targets[0].with_columns(~pl.col("result"))]))


@pytest.mark.parametrize("calls", [EVENTS, as_text_rows(EVENTS)], ids=["fused", "text"])
def test_a_list_alone_gives_what_its_calls_give_even_with_rows_deleted(calls):
    first = select(calls, 100)
    targets = assay(pl.concat([first.head(40), select(calls, 50, "directed", earlier=first)]), EVENTS)
    assert_frame_equal(estimate(None, targets).table, estimate(calls, targets.drop("counts")).table)


def test_damaged_counts_are_not_used():
    targets = assay(select(EVENTS, 100), EVENTS)
    damaged = targets.with_columns(pl.col("counts").str.replace("AB", "BA").str.replace("Q", "R"))
    assert_frame_equal(estimate(EVENTS, damaged).table, estimate(None, targets).table)
    with pytest.raises(InputError, match="this needs --calls"):
        estimate(None, damaged)


def test_a_round_drawn_after_a_sample_was_added_joins_the_first():
    first = select(EVENTS.filter(sample="B"), 9999)
    assert_exact(figures(EVENTS, assay(first.drop("counts"), EVENTS)), EVENTS.filter(sample="B"))
    assert_exact(figures(EVENTS, assay(pl.concat([first, select(EVENTS, 9999, earlier=first)]), EVENTS)), EVENTS)


def test_a_round_drawn_after_the_calls_were_renumbered_leaves_out_the_same_variants():
    first, renumbered = select(EVENTS, 500), EVENTS.with_columns(pl.col("id").shift(1, fill_value="DEL_x"))
    assert sorted([*first["start"], *select(renumbered, 9999, earlier=first)["start"]]) == sorted(EVENTS["start"])


def test_other_calls_than_were_drawn_from_are_refused():
    targets = assay(select(EVENTS, 100), EVENTS)
    with pytest.raises(InputError, match=f"drawn from '{len(EVENTS)} calls"):
        estimate(EVENTS.with_columns(pl.col("start") + 1), targets.drop("counts"))
    with pytest.raises(InputError, match="but the input gives"):
        estimate(EVENTS.with_columns(sample=pl.lit("C")), targets)
    with pytest.raises(InputError, match="is not among the calls"):
        estimate(EVENTS.filter(sample="A"), targets.select("call", "result"))
    with pytest.raises(InputError, match="no result is true or false"):
        estimate(EVENTS, select(EVENTS, 100))


def test_a_plan_from_probabilities_improves_with_the_budget():
    plan = summarize(replay(EVENTS, None, ["stratified"], [50, 800], 5, seed=0))
    small, large = (plan.filter(budget=budget)["f1_interval_width"].mean() for budget in (50, 800))
    assert large < small / 2
    with pytest.raises(InputError, match="no call has a truth or a probability"):
        summarize(replay(as_text_rows(EVENTS), None, ["random"], [50], 1, seed=0))
