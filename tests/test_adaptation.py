"""The shipped model adapts to the sample in hand, with no truth."""

import numpy as np
import polars as pl
import pytest

from call_text import insertion, load_callers, symbolic, vcf
from planted import JUNCTION_WRITERS, Event, cnvnator
from svweave.fusion import models
from svweave.fusion.evidence.features import CallFeatures, SampleFeatures
from svweave.fusion.model_file import read_model

STARTS = np.arange(1, 401) * 100_000
SIZES = np.random.default_rng(0).integers(300, 3000, len(STARTS))
READS = np.random.default_rng(1).integers(6, 20, len(STARTS))


@pytest.fixture(scope="module")
def shipped():
    return read_model(None)


def deletions(shift=0, depth=1, count=None):
    rows = list(zip(STARTS + shift, SIZES, (READS * depth).astype(int), strict=True))[:count]
    return [symbolic("DEL", start, start + size, info=f"PRECISE;PE={n};SR={n};MAPQ=60") for start, size, n in rows]


def sample_of(tmp_path, **records):
    return load_callers(tmp_path, fields="all", **{name: vcf(*lines) for name, lines in records.items()}).sample


def probabilities(events, shift):
    return events.filter(pl.col("start") % 100_000 == shift)["probability"].to_numpy()


def test_a_caller_of_random_calls_is_not_believed_and_does_not_harm_the_others(tmp_path, shipped):
    real = {"a": deletions() + deletions(50_000, count=20), "b": deletions(), "c": deletions()}
    before = models.fuse(sample_of(tmp_path, **real), shipped).events
    after = models.fuse(sample_of(tmp_path, **real, d=deletions(5000)), shipped).events
    assert after.filter("accepted")["start"].to_list() == before.filter("accepted")["start"].to_list()
    assert probabilities(after, 50_000) == pytest.approx(probabilities(before, 50_000), abs=0.01)


def test_the_more_unconfirmed_calls_a_caller_makes_the_less_each_is_believed(tmp_path, shipped):
    def lone(records):
        sample = sample_of(tmp_path, a=deletions() + records, b=deletions(), c=deletions())
        return models.fuse(sample, shipped).events.filter(pl.col("callers").list.len() == 1)

    few = lone(deletions(10_000, count=20))
    many = lone([record for shift in range(10_000, 90_000, 20_000) for record in deletions(shift)])
    assert many["probability"].mean() < few["probability"].mean() / 2
    assert not many["accepted"].any()


def test_insertions_that_only_one_good_caller_can_see_pass(tmp_path, shipped):
    insertions = [insertion(start + 50_000, 200) for start in STARTS]
    events = models.fuse(sample_of(tmp_path, a=deletions() + insertions, b=deletions()), shipped).events
    assert events.filter(type="INS")["accepted"].all()


def test_a_depth_caller_does_not_discredit_the_deletions_that_it_cannot_see(tmp_path, shipped):
    sizes = np.random.default_rng(2).integers(60, 1000, len(STARTS) * 4)
    starts = np.arange(1, len(sizes) + 1) * 100_000 + 20_000
    short = [Event("DEL", "1", start, start + size) for start, size in zip(starts, sizes, strict=True)]
    long = [Event("DEL", "1", start + 50_000, start + 55_000, 0.5) for start in STARTS]
    junctions = [record for event in short + long[:150] for record in JUNCTION_WRITERS["manta"](event)]
    by_depth = [record for event in long for record in cnvnator(event)]
    events = models.fuse(sample_of(tmp_path, cnvnator=by_depth, manta=junctions), shipped).events
    assert events.filter(pl.col("size") < 1000)["accepted"].all()


def test_melts_insertions_pass_when_no_other_caller_reports_insertions(tmp_path, shipped):
    info = "TSD=AAGTTCAGGATTA;ASSESS=5;SVTYPE=ALU;SVLEN=280;MEINFO=AluYa5,1,281,+;LP=12;RP=11;RA=0.1;SR=9"
    insertions = [
        f"1 {start} . T <INS:ME:ALU> . PASS {info} GT:GL:DP:AD 0/1:-140,-22,-250:36:16"
        for start in range(50_000, 40_000_000, 25_000)
    ]
    events = models.fuse(sample_of(tmp_path, b=deletions(), c=deletions(), melt=insertions), shipped).events
    assert events.filter(type="INS")["accepted"].all()


def test_only_a_confirmed_inversion_has_the_lower_threshold_and_an_option_overrides_it(tmp_path, shipped):
    shared, lone = (symbolic("INV", start, start + 5000) for start in (150_000, 250_000))
    sample = sample_of(tmp_path, a=[*deletions(), shared, lone], b=[*deletions(), shared])

    def thresholds(model):
        return models.fuse(sample, model).events.filter(type="INV").sort("start")["threshold"].to_list()

    assert thresholds(shipped) == [0.05, 0.15]
    strict = shipped.with_thresholds(min_precision=0.7)
    assert thresholds(strict) == [strict.types["INV"].calibration.threshold] * 2


def test_read_counts_are_judged_against_the_samples_own(tmp_path):
    def relative(depth):
        sample = sample_of(tmp_path, a=deletions(depth=depth), b=deletions())
        return CallFeatures(SampleFeatures.of(sample, [2**31] * 4), "a")["relative/reads"]

    assert relative(3) == pytest.approx(relative(1), rel=0.03)


def test_a_missing_field_is_named(tmp_path, shipped):
    missing = models.missing_fields(sample_of(tmp_path, delly=deletions(), unknown=deletions()), shipped)
    assert list(missing) == ["delly"]
    assert "FORMAT/GL" in missing["delly"]
    assert "INFO/MAPQ" not in missing["delly"]


def test_odd_call_counts_or_low_depth_are_reported(tmp_path, shipped):
    def sentence(**records):
        lumpy = [record.replace("PRECISE", "CIPOS=-5,5;CIPOS95=-2,2") for record in deletions()]
        return models.unlike_training(sample_of(tmp_path, lumpy=lumpy, **records), shipped)

    assert sentence(delly=deletions()) is None
    assert "delly calls" in sentence(
        delly=[record for shift in range(0, 50_000, 10_000) for record in deletions(shift)]
    )
    assert "reads or fewer" in sentence(delly=deletions(depth=0.1))


def test_each_variant_of_forty_callers_is_one_event(tmp_path, shipped):
    sample = sample_of(tmp_path, **{f"caller{number}": deletions(number, count=5) for number in range(40)})
    events = models.fuse(sample, shipped).events
    assert events.select(pl.col("callers").list.len(), "accepted").rows() == [(40, True)] * 5
