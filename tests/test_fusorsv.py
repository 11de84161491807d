"""FusorSV on samples small enough to check by eye. A test named for a fault covers a fault of the published code."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from call_text import load_callers, symbolic, vcf
from hand_made import accepted, call, calls_at, sample_of
from svweave.core.calls import REGION_COLUMNS
from svweave.core.errors import InputError
from svweave.fusion.fusorsv import fit, fuse
from svweave.fusion.fusorsv.expectation import cutoff, distances, expectations


def partition_of(model, kind="DEL", bin_bp=100):
    return next(item for item in model.partitions if (item.type, item.bin_bp) == (kind, bin_bp))


def trusting(*callers, sizes=(200,)):
    """A model in which every one of these callers was always right, alone or not."""
    own = {
        name: [row for rank, size in enumerate(sizes) for row in calls_at([100 * rank + number], size)]
        for number, name in enumerate(callers)
    }
    return fit([sample_of(truth=[row for rows in own.values() for row in rows], **own)])


@pytest.fixture(scope="module")
def agreement():
    """Calls that a and b share are true; either one's own are false."""
    true = calls_at(range(4))
    return fit([sample_of(truth=true, a=true + calls_at(range(10, 16)), b=true + calls_at(range(20, 32)))])


def test_distances_pool_bases_with_the_samples_weights():
    samples = [
        sample_of("right", truth=calls_at([0]), a=calls_at([0])),
        sample_of("wrong", truth=calls_at([0]), a=calls_at([1])),
    ]
    assert distances(partition_of(fit(samples)))[0, -1] == pytest.approx(1 - 200 / 600)
    assert distances(partition_of(fit(samples, {"right": 4})))[0, -1] == pytest.approx(1 - 800 / 1200)
    with pytest.raises(InputError, match="rihgt"):
        fit(samples, {"rihgt": 2})


def test_expectation_follows_equation_1(agreement):
    a, b, distance = 4 / 10, 4 / 16, 1 - 4 / 22
    found = expectations(partition_of(agreement), np.array([0b01, 0b10, 0b11]))
    assert found == pytest.approx([a, b, 1 - (1 - a) * (1 - b * distance)])


def test_a_caller_that_copies_another_adds_nothing():
    own = calls_at(range(4))
    partition = partition_of(fit([sample_of(truth=calls_at(range(2)), a=own, copy=own)]))
    assert expectations(partition, np.array([0b01, 0b11])) == pytest.approx([0.5, 0.5])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(1, 15), min_size=1, max_size=25))
def test_no_cutoff_gives_a_better_jaccard(groups):
    a, b, c, truth = (calls_at([row for row, group in enumerate(groups) if group >> bit & 1]) for bit in range(4))
    model = fit([sample_of(truth=[*truth, *calls_at([90])], a=[*a, *calls_at([90])], b=b, c=c)])
    called, true = np.array([*groups, 0b1001]) & 7, np.array([*groups, 0b1001]) > 7
    scores = np.where(called > 0, expectations(partition_of(model), called), -1)

    def jaccard(level):
        return ((scores >= level) & true).sum() / ((scores >= level) | true).sum()

    assert jaccard(cutoff(partition_of(model), 0b111)) == max(map(jaccard, scores[called > 0]))


def test_rejected_calls_stay_as_candidates_and_every_call_is_in_an_event(agreement):
    sample = sample_of(a=calls_at([0, 1]), b=calls_at([0, 2]) + calls_at([1, 3], passed=False))
    fusion = fuse(sample, agreement)
    assert fusion.events.sort("start").select("start", "accepted", "callers", "pass_callers").rows() == [
        (10_000, True, ["a", "b"], ["a", "b"]),
        (20_000, False, ["a", "b"], ["a"]),
        (30_000, False, ["b"], ["b"]),
        (40_000, False, ["b"], []),
    ]
    assert sorted(fusion.members["call"]) == list(range(6))


def test_fault_overlapping_calls_of_one_caller_invent_no_call():
    sample = sample_of(a=[call(100, 300), call(200, 400), call(9000, 9100)])
    (start, end), far = accepted(fuse(sample, trusting("a")))
    assert 100 <= start < end <= 400
    assert far == (9000, 9100)


def test_fault_joined_pieces_take_the_mean_of_their_own_expectations():
    model = trusting("a", "b")
    sample = sample_of(a=[call(100, 300), call(5000, 5200)], b=[call(200, 400)])
    events = fuse(sample, model).events.sort("start")
    assert events["expectation"].to_list() == pytest.approx([(0.5 + 0.75 + 0.5) / 3, 0.5])
    assert events["callers"].to_list() == [["a", "b"], ["a"]]


@pytest.mark.parametrize(("weak_size", "strong_size"), [(500, 300), (300, 500)])
def test_fault_the_stronger_of_two_rivals_is_kept_whichever_is_larger(weak_size, strong_size):
    strong, weak = calls_at([0], strong_size), calls_at([1, 2], weak_size)
    model = fit([sample_of(truth=strong + weak[:1], a=strong, b=weak)])
    fusion = fuse(sample_of(a=[call(1000, 1000 + strong_size)], b=[call(1000, 1000 + weak_size)]), model)
    assert fusion.events.select("start", "size", "expectation", "callers").rows() == [
        (1000, strong_size, 1, ["a", "b"])
    ]


def test_a_chromosome_sized_call_leaves_the_small_ones_under_it():
    huge, small = call(1000, 140_000_000), calls_at(range(3000))
    model = fit([sample_of(truth=[huge, *small[:2000]], a=small, b=[huge])])
    assert len(accepted(fuse(sample_of(a=small, b=[huge]), model))) == 3001


def test_a_pile_is_one_call_and_each_record_is_its_member_once():
    pile = [call(1000 + number % 50, 1250 + number // 50) for number in range(4000)]
    fusion = fuse(sample_of(a=pile), trusting("a"))
    assert len(fusion.events) == 1
    assert len(fusion.members) == len(pile)


def test_each_end_follows_the_caller_that_placed_it_best():
    true = calls_at(range(30))
    vague_right = [call(row["start"], row["end"] + 40) for row in true]
    vague_left = [call(row["start"] - 40, row["end"]) for row in true]
    model = fit([sample_of(truth=true, a=vague_right, b=vague_left)])
    assert accepted(fuse(sample_of(a=[call(1000, 1230)], b=[call(970, 1200)]), model)) == [(1000, 1200)]


def test_equally_good_callers_meet_halfway():
    assert accepted(fuse(sample_of(a=[call(1000, 1200)], b=[call(1020, 1240)]), trusting("a", "b"))) == [(1010, 1220)]


def test_an_insertion_keeps_its_sequence_and_an_unknown_length_stays_unknown():
    known, unknown = call(1000, 1000, "INS", size=120), call(9000, 9000, "INS", size=None)
    resolved = call(1004, 1004, "INS", size=124, sequence="ACGT" * 31)
    model = fit([sample_of(truth=[known, unknown], a=[known, unknown], b=[known])])
    events = fuse(sample_of(a=[known, unknown], b=[resolved]), model).events.filter("accepted").sort("start")
    assert events.select("start", "end", "size", "sequence").rows() == [
        (1004, 1004, 124, "ACGT" * 31),
        (9000, 9000, None, None),
    ]


def test_a_caller_that_did_not_run_is_not_one_that_saw_nothing(agreement):
    assert accepted(fuse(sample_of(a=calls_at([0]), b=[]), agreement)) == []
    assert accepted(fuse(sample_of(a=calls_at([0])), agreement)) == [(10_000, 10_200)]

    true = calls_at([0])
    both = sample_of("both", truth=true, a=true, b=true)
    assert distances(partition_of(fit([both, sample_of(truth=true, a=true)])))[1].tolist() == [0, 0, 0]
    assert distances(partition_of(fit([both, sample_of(truth=true, a=true, b=[])])))[1].tolist() == [0.5, 0, 0.5]


def test_an_unseen_caller_is_refused_by_name(agreement):
    with pytest.raises(InputError, match="never saw newcomer; it knows a, b"):
        fuse(sample_of(a=[], newcomer=calls_at([0])), agreement)


def test_what_the_truth_lacks_is_not_false():
    true = calls_at([0])
    unassessed = calls_at([5]) + calls_at([0], chrom="2") + calls_at([0], type="DUP")
    confident = pl.DataFrame([("1", 0, 30_000), ("2", 0, 30_000)], REGION_COLUMNS, orient="row")
    model = fit([replace(sample_of(truth=true, a=true + unassessed, b=[]), confident=confident)])
    assert distances(partition_of(model))[0, -1] == 0

    events = fuse(sample_of(a=calls_at([0, 1], type="DUP"), b=calls_at([0], type="DUP")), model).events
    assert events.select("start", "accepted", "expectation").rows() == [(10_000, True, None), (20_000, False, None)]


def test_a_bin_in_which_no_call_was_true_accepts_none():
    false = calls_at([1], size=500)
    model = fit([sample_of(truth=calls_at([0]), a=calls_at([0]) + false, b=false)])
    assert fuse(sample_of(a=false, b=false), model).events.select("accepted", "expectation").rows() == [(False, 0)]


def test_training_with_no_true_call_is_refused():
    with pytest.raises(InputError, match="nothing to learn"):
        fit([sample_of(truth=calls_at([0]), a=calls_at([1]))])


def test_fault_every_failing_filter_is_rejected_and_breakends_count(tmp_path):
    verdicts = ("PASS", ".", "LowQual", "MinGQ")
    records = [symbolic("DEL", 1000 * row, 1000 * row + 200, verdict=name) for row, name in enumerate(verdicts, 1)]
    sample = load_callers(tmp_path, a=vcf(*records, "1 9000 . N N[1:9201[ 50 PASS SVTYPE=BND GT 0/1")).sample
    assert accepted(fuse(sample, trusting("a"))) == [(1000, 1200), (2000, 2200), (9000, 9200)]


def test_a_sample_without_calls_has_no_events(agreement):
    assert fuse(sample_of(a=[], b=[]), agreement).events.is_empty()


def test_the_most_callers_need_no_table_of_subsets():
    generator = np.random.default_rng(0)

    def draw(name):
        chances = np.r_[np.full(50, 0.7), np.full(150, 0.05)]
        callers = {f"c{number}": calls_at(np.flatnonzero(generator.random(200) < chances)) for number in range(62)}
        return sample_of(name, truth=calls_at(range(50)), **callers)

    model = fit([draw("x"), draw("y")])
    found = accepted(fuse(draw("z"), model))
    assert len(partition_of(model).groups) <= 400
    assert len(found) >= 47
    assert set(found) <= {(row["start"], row["end"]) for row in calls_at(range(50))}


def test_the_order_of_the_samples_does_not_matter():
    samples = [
        sample_of("x", truth=calls_at([0, 1]), a=calls_at([0, 2]), c=calls_at([1])),
        sample_of("y", truth=calls_at([0]), b=calls_at([0]), c=calls_at([0, 4])),
    ]
    assert fit(samples) == fit(samples[::-1])


@pytest.mark.parametrize(
    "damage",
    [{"groups": [1]}, {"ran": [4, 4, 4]}, {"true_bases": [-1, 0, 0]}, {"union_bases": [[0] * 3] * 3}, {"bin_bp": 7}],
)
def test_an_inconsistent_model_is_refused(agreement, damage):
    with pytest.raises(ValueError, match="inconsistent"):
        replace(agreement, partitions=[replace(partition_of(agreement), **damage)])
