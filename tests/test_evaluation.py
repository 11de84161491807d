from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from hand_made import call, calls_at, sample_of
from svweave.core.errors import InputError
from svweave.evaluation.accuracy import calibration, scores, tally
from svweave.evaluation.cross_validation import cross_validate, draw_splits
from svweave.fusion import fusorsv


def events_of(calls, probabilities=None):
    table = sample_of(any=calls).calls.with_columns(
        probability=pl.Series(probabilities or [None] * len(calls), dtype=float)
    )
    return table.with_columns(accepted=pl.col("probability").fill_null(1) > 0.5)


def row_of(table, name, size_bin="all"):
    return table.filter(name=name, type="DEL", size_bin=size_bin).row(0, named=True)


def splits_of(samples, rounds=6, hold_out_contigs=False):
    return list(draw_splits(samples, rounds, 0.33, hold_out_contigs, np.random.default_rng(0)))


def test_fault_precision_and_recall_are_not_swapped():
    table = scores([tally(sample_of(truth=calls_at(range(4)), a=calls_at([0, 9])), events_of(calls_at([0])))])
    measures = ("precision", "recall", "f1", "jaccard")
    assert [row_of(table, "a")[name] for name in measures] == pytest.approx([1 / 2, 1 / 4, 1 / 3, 1 / 5])
    assert [row_of(table, "fusion")[name] for name in measures] == pytest.approx([1, 1 / 4, 2 / 5, 1 / 4])


def test_a_match_across_a_bin_edge_counts_in_both_bins():
    table = scores([tally(sample_of(truth=[call(1000, 1390)], a=[call(1000, 1410)]), events_of([]))])
    assert row_of(table, "a", "100 to 399")["recall"] == row_of(table, "a", "400 to 599")["precision"] == 1
    assert row_of(table, "fusion")["precision"] is None


def test_what_the_truth_lacks_is_not_scored():
    calls = calls_at([0]) + calls_at([1], chrom="2") + calls_at([2], type="DUP") + calls_at([3], passed=False)
    table = scores([tally(sample_of(truth=calls_at([0]), a=calls), events_of([]))])
    assert table["type"].unique().to_list() == ["DEL"]
    assert row_of(table, "a")["precision"] == 1


def test_a_caller_is_judged_only_where_it_ran():
    true = calls_at([0])
    samples = [sample_of("x", truth=true, a=true, b=true), sample_of("y", truth=true, a=[])]
    table = scores([tally(sample, events_of([])) for sample in samples])
    assert [(row_of(table, name)["samples"], row_of(table, name)["recall"]) for name in "ab"] == [(2, 0.5), (1, 1)]


def test_calibration_bins_hold_rejected_candidates_too():
    events = events_of(calls_at(range(4)), [0.12, 0.18, 0.9, 1.0])
    table = calibration([tally(sample_of(truth=calls_at([0, 2, 3]), a=[]), events)])
    assert table.filter(type="all").drop("type").rows() == [(0.1, 0.2, 2, 0.15, 0.5), (0.9, 1, 2, 0.95, 1)]


def test_fault_the_held_out_truth_does_not_set_the_cutoff():
    """Each sample's good caller is the other's bad one, so only a leak could score above zero."""
    true, false = calls_at(range(4)), calls_at(range(10, 14))
    samples = [sample_of("x", truth=true, a=true, b=false), sample_of("y", truth=true, a=false, b=true)]
    fusion = row_of(scores(cross_validate(splits_of(samples), fusorsv.fit)), "fusion")
    assert (fusion["rounds"], fusion["calls"], fusion["matched"]) == (6, 24, 0)


def test_splits_differ_are_disjoint_and_keep_every_caller_in_training():
    samples = [sample_of(f"s{number}", truth=[], a=[]) for number in range(5)] + [sample_of("rare", truth=[], b=[])]
    splits = splits_of(samples)
    held_out = [tuple(sample.name for sample in split.test) for split in splits]
    assert len(set(held_out)) > 1
    for split, names in zip(splits, held_out, strict=True):
        assert len(names) == 2
        assert "rare" not in names
        assert {sample.name for sample in split.training} == {sample.name for sample in samples} - set(names)


def test_held_out_contigs_alternate():
    sample = sample_of(truth=calls_at([0]) + calls_at([0], chrom="2"), a=[])
    splits = splits_of([sample, replace(sample, name="t")], 2, hold_out_contigs=True)
    sides = [(split.training[0].truth["chrom"].item(), split.test[0].truth["chrom"].item()) for split in splits]
    assert sides == [("1", "2"), ("2", "1")]


def test_samples_that_cannot_be_split_are_refused():
    first, second = sample_of("x", truth=calls_at([0]), a=[]), sample_of("y", truth=calls_at([0]), b=[])
    with pytest.raises(InputError, match="two samples"):
        splits_of([first])
    with pytest.raises(InputError, match="a caller that no other has"):
        splits_of([first, second])
    with pytest.raises(InputError, match="one contig"):
        splits_of([first, first], hold_out_contigs=True)
