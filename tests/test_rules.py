"""Large events, inversions and translocations, as callers write them, fused with the shipped model."""

from dataclasses import replace
from functools import cache

import polars as pl
import pytest

from call_text import load_callers, symbolic, vcf
from planted import DEPTH_WRITERS, JUNCTION_WRITERS, Event, cnvnator, fragments
from svweave.fusion import models
from svweave.fusion.evidence import discovery
from svweave.fusion.model_file import read_model
from svweave.fusion.steps import fuse_with
from svweave.fusion.table import FILTERS, RULES

CONTIGS = {"1": 248_956_422, "2": 242_193_529, "X": 156_040_895, "Y": 57_227_415, "1_alt": 2_000_000}
LOSS = Event("DEL", "1", 30_000_123, 30_600_456, ratio=0.51)
GAIN = Event("DUP", "2", 50_000_123, 70_000_456, ratio=1.48)
INVERSION = Event("INV", "1", 50_000_000, 60_000_000)
TRANSLOCATION = Event("TRA", "1", 80_000_000, 90_000_000, mate_chrom="2")
WRITERS = DEPTH_WRITERS | JUNCTION_WRITERS
shipped = cache(lambda: read_model(None))


@pytest.fixture
def load(tmp_path):
    def load(sex="unknown", **callers):
        """Each caller has events, or records that are written out."""
        texts = {
            name: vcf(
                *(line for item in items for line in ([item] if isinstance(item, str) else WRITERS[name](item))),
                contigs=CONTIGS,
            )
            for name, items in callers.items()
        }
        return replace(load_callers(tmp_path, fields=models.fields_to_fuse(shipped(), texts), **texts).sample, sex=sex)

    return load


@pytest.fixture
def fuse(load):
    def fuse(**callers):
        sample = load(**callers)
        fusion = models.fuse(sample, shipped())
        events = fusion.events.sort("chrom", "start")
        assert sorted(fusion.members["call"]) == list(range(len(sample.calls)))
        assert (events["accepted"] == events["filter"].is_null()).all()
        assert set(events["filter"].drop_nulls()) <= set(FILTERS) and set(events["rule"].drop_nulls()) <= set(RULES)
        assert events.filter(pl.col("type") != "TRA")["probability"].null_count() == 0
        return events

    return fuse


@pytest.mark.parametrize(("neighbours", "passes"), [(1, True), (6, False)])
def test_without_mappability_a_crowd_of_calls_marks_a_repeat_but_one_neighbour_does_not(fuse, neighbours, passes):
    change, beside = Event("DEL", "1", 30_000_000, 30_150_000, 0.5), Event("DUP", "1", 30_500_000, 30_660_000, 1.5)
    events = fuse(erds=[*fragments(change, 3), *fragments(beside, neighbours)], manta=[])
    assert (events.filter(type="DEL", rule="depth")["size"].to_list() == [150_000]) == passes


@pytest.mark.parametrize("caller", DEPTH_WRITERS)
def test_a_depth_caller_of_any_name_passes_a_fragmented_change_whole(fuse, caller):
    records = [line for event in (LOSS, GAIN) for piece in fragments(event, 5) for line in WRITERS[caller](piece)]
    assert fuse(mystery=records, manta=[]).select(
        "start", "end", "filter", "rule", "copy_number", "genotype"
    ).rows() == [
        (30_000_000, 30_600_000, None, "depth", 1, "0/1"),
        (50_000_000, 70_000_000, None, "depth", 3, "0/1"),
    ]


def test_a_junction_gives_the_breakpoints_and_spans_wide_gaps(fuse):
    events = fuse(cnvnator=[*fragments(LOSS, 2, gap_fraction=0.6), GAIN], manta=[LOSS], gridss=[LOSS])
    assert events.select("start", "end", "accepted", "callers", "start_margin_bp").rows() == [
        (LOSS.start, LOSS.end, True, ["cnvnator", "gridss", "manta"], None),
        (50_000_000, 70_000_000, True, ["cnvnator"], 10_000),
    ]


def test_neighbours_stay_apart_when_distant_or_when_each_has_its_junction(fuse):
    near, far = (replace(LOSS, start=LOSS.start + shift, end=LOSS.end + shift) for shift in (700_000, 2_000_000))
    assert fuse(cnvnator=[LOSS, far])["accepted"].to_list() == [True, True]
    assert fuse(cnvnator=[LOSS, near], manta=[LOSS, near])["start"].to_list() == [LOSS.start, near.start]


@pytest.mark.parametrize("caller", DEPTH_WRITERS)
def test_a_males_x_has_one_copy(fuse, caller):
    changes = [replace(LOSS, chrom="X", ratio=0.0, normal=1), replace(GAIN, chrom="X", ratio=2.02, normal=1)]
    events = fuse(sex="male", **{caller: changes})
    assert events.select("accepted", "copy_number", "genotype").rows() == [(True, 0, "1"), (True, 2, "1")]


def test_a_doubled_par_is_no_duplication_but_shows_a_male(fuse):
    par = Event("DUP", "X", 300_000, 2_700_000, ratio=2.05)
    events = fuse(cnvnator=[par, replace(GAIN, chrom="X", ratio=2.0)])
    assert events.select("accepted", "copy_number").rows() == [(False, 2), (True, 2)]


@pytest.mark.parametrize(("sex", "passes"), [("unknown", False), ("male", False), ("female", True)])
def test_a_whole_x_at_half_depth_is_a_deletion_only_in_a_female(fuse, sex, passes):
    halved = Event("DEL", "X", 3_000_000, 155_000_000, ratio=0.5)
    assert fuse(sex=sex, cnvnator=[halved])["accepted"].to_list() == [passes]


def test_artefacts_of_depth_do_not_pass(fuse):
    kinds = [{"ratio": 0.72}, {"ambiguous": 0.6}, {"ratio": 0.0}, {"type": "DUP", "ratio": 5}, {"chrom": "Y"}]
    events = [
        replace(LOSS, start=number * 10**7, end=number * 10**7 + 2 * 10**6, **kind)
        for number, kind in enumerate(kinds, 1)
    ]
    assert not fuse(cnvnator=[*events, Event("DEL", "1_alt", 1000, 1_900_000, ratio=0.5)])["accepted"].any()


def test_wavy_depth_narrows_the_tolerance(fuse):
    waves = [Event("DEL", "2", number * 10**6, number * 10**6 + 200_000, ratio=0.7) for number in range(1, 60)]
    borderline = Event("DEL", "1", 90_000_000, 92_000_000, ratio=0.6)
    assert fuse(cnvnator=[LOSS, borderline])["accepted"].sum() == 2
    assert fuse(cnvnator=[LOSS, borderline, *waves]).filter("accepted")["start"].to_list() == [30_000_000]


def decide(sample, *, portable=True):
    """The filter of each event, when the model accepts them all."""

    def accept(sample):
        fusion = discovery.fuse(sample, shipped())
        return replace(fusion, sites=fusion.sites.with_columns(accepted=True, filter=pl.lit(None, pl.String)))

    return fuse_with(accept, sample, portable=portable).events.sort("chrom", "start")["filter"].to_list()


def test_a_junction_fails_where_depth_does_not_change(load):
    decoys = [replace(LOSS, ratio=1), replace(GAIN, ratio=1)]
    sample = load(cnvnator=[], manta=decoys, lumpy=decoys)
    assert decide(sample) == ["NoDepthChange"] * 2
    assert decide(sample, portable=False) == [None] * 2
    assert decide(load(manta=decoys, lumpy=decoys)) == [None] * 2
    assert decide(load(manta=decoys, delly=decoys)) == ["NoDepthChange"] * 2
    centromere = cnvnator(replace(GAIN, ambiguous=0.8))
    assert decide(load(cnvnator=centromere, manta=[GAIN])) == ["UnclearDepth"]


def test_junction_callers_own_depth_serves_when_no_depth_caller_ran(fuse):
    assert fuse(delly=[LOSS, GAIN], tiddit=[LOSS, GAIN], manta=[LOSS, GAIN])["accepted"].to_list() == [True, True]


@pytest.mark.parametrize("callers", [("manta", "lumpy"), ("delly", "dysgu", "tiddit"), ("gridss", "dragen")])
def test_resolved_inversions_and_reciprocal_translocations_pass(fuse, callers):
    short = Event("INV", "1", 1_000_000, 1_000_600)
    events = fuse(**dict.fromkeys(callers, (short, INVERSION, TRANSLOCATION)))
    assert events.select("type", "accepted", "link").rows() == [("INV", True, None)] * 2 + [("TRA", True, 1)] * 2


@pytest.mark.parametrize(
    ("fault", "reason"), [({"junctions": 1}, "OneJunction"), ({"overlap_bp": 200}, "InsertedCopy")]
)
def test_a_lone_junction_or_an_inserted_copy_fails(load, fault, reason):
    events = [replace(INVERSION, **fault), replace(TRANSLOCATION, **fault)]
    assert set(decide(load(manta=events, delly=events))) == {reason}


@pytest.mark.parametrize(("genotype", "expected"), [("0/1", "OneJunction"), ("1/1", None)])
def test_in_an_inbred_sample_the_model_decides_a_homozygous_inversion(load, genotype, expected):
    others = [symbolic("DEL", pos, pos + 300, "2", gt=genotype) for pos in range(10_000, 3_000_000, 10_000)]
    assert decide(load(manta=[replace(INVERSION, junctions=1, normal=1), *others]))[0] == expected


def test_one_caller_passes_a_translocation_only_when_no_other_reports_any(fuse):
    other = replace(TRANSLOCATION, start=5_000_000, junctions=1)
    assert fuse(manta=[TRANSLOCATION], cnvnator=[])["accepted"].to_list() == [True, True]
    assert not fuse(manta=[TRANSLOCATION], lumpy=[other])["accepted"].any()


@pytest.mark.parametrize("odd_one", ["delly", "lumpy", "manta"])
def test_an_inversion_takes_the_breakpoints_that_callers_agree_on(fuse, odd_one):
    callers = {name: [symbolic("INV", 10_000, 14_000)] for name in ("delly", "lumpy", "manta")}
    assert fuse(**callers | {odd_one: [symbolic("INV", 10_300, 14_200)]}).select("start", "end").rows() == [
        (10_000, 14_000)
    ]


@pytest.mark.parametrize(
    ("genotypes", "expected"),
    [
        ({"manta": "1/1:99", "erds": "0/1:99"}, "1/1"),
        ({"manta": "0/1:99", "lumpy": "1/1:99"}, "0/1"),
        ({"manta": "0/1:4", "lumpy": "1/1:99"}, "1/1"),
        ({"manta": "./.:.", "lumpy": "./1:."}, "./1"),
    ],
)
def test_the_more_reliable_genotype_wins(fuse, genotypes, expected):
    records = {
        name: [symbolic("DEL", 1000, 2000, gt=text).replace(" GT ", " GT:GQ ")] for name, text in genotypes.items()
    }
    assert fuse(**records)["genotype"].to_list() == [expected]


def test_an_insertions_genotype_outweighs_that_of_its_duplication(fuse):
    records = [symbolic("DUP", 1000, 1100), symbolic("INS", 1000, 1000, gt="1/1", info="SVLEN=100")]
    assert fuse(manta=records)["genotype"].to_list() == ["1/1"]


@pytest.mark.parametrize(("sex", "expected"), [("male", ["0/1", "1", "1"]), ("female", ["0/1", "0/1", None])])
def test_genotypes_follow_ploidy(fuse, sex, expected):
    places = ("X", 1_000_000), ("X", 9_000_000), ("Y", 9_000_000)
    records = [symbolic("DEL", pos, pos + 500, chrom) for chrom, pos in places]
    assert fuse(sex=sex, manta=records)["genotype"].to_list() == expected
