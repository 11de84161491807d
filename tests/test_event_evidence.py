"""How catalogue genotypes and a sample's reads change fused events."""

import polars as pl
import pytest

from call_text import load_callers, symbolic, vcf
from svweave.fusion import models
from svweave.fusion.events import describe, select_events
from svweave.fusion.model_file import read_model
from svweave.fusion.read_evidence import apply_read_evidence
from svweave.fusion.steps import fuse_with
from svweave.reads.genotyping import GENOTYPE_COLUMNS


def deletion(place, size=300, shift=0, gt="0/1"):
    return symbolic("DEL", 10_000 * place + shift, 10_000 * place + shift + size, gt=gt)


def fuse(folder, probabilities, **callers):
    """With a model that gives the calls of `manta` these probabilities, and accepts from 0.3."""

    def score(sample):
        assert sample.callers == ("manta",)
        sites = sample.calls.select("chrom", "start", "end", "type", "size", probability=pl.Series(probabilities))
        sites = sites.with_columns(threshold=0.3, accepted=pl.col("probability") >= 0.3)
        return describe(sites, sites.select(event=pl.int_range(pl.len()), call=pl.int_range(pl.len())), sample)

    sample = load_callers(folder, **{name: vcf(*records) for name, records in callers.items()}).sample
    return sample, fuse_with(score, sample, portable=True)


def test_the_catalogue_alone_gives_its_carried_alleles(tmp_path):
    records = [deletion(place, gt=gt) for place, gt in enumerate(["0/1", "0/0", "./.", "1/1"], 1)]
    events = fuse(tmp_path, [], catalog=records)[1].events
    assert events.select("start", "genotype", "accepted", "callers").rows() == [
        (10_000, "0/1", True, ["catalog"]),
        (40_000, "1/1", True, ["catalog"]),
    ]


def test_a_carried_allele_takes_in_the_callers_event_and_its_calls(tmp_path):
    sample, fusion = fuse(tmp_path, [0.1], catalog=[deletion(1, gt="1/1")], manta=[deletion(1, shift=40)])
    assert fusion.events.select("start", "genotype", "accepted", "callers").rows() == [
        (10_000, "1/1", True, ["catalog", "manta"])
    ]
    assert sorted(sample.calls["caller"][fusion.members["call"]]) == ["catalog", "manta"]


def test_a_carried_translocation_is_one_event_with_the_callers(tmp_path):
    junction = "1 5000 . N N[2:{}[ 50 PASS SVTYPE=BND GT 0/1"
    callers = {"catalog": vcf(junction.format(9000)), "manta": vcf(junction.format(9010))}
    sample = load_callers(tmp_path, fields="all", **callers).sample
    events = models.fuse(sample, read_model(None)).events
    assert events.select("mate_pos", "accepted", "callers").rows() == [(9000, True, ["catalog", "manta"])]


@pytest.mark.parametrize(("carried", "expected"), [(20, [None, "CatalogContradicts"]), (0, [None, None])])
def test_a_novel_call_needs_more_evidence_the_more_the_catalogue_holds(tmp_path, carried, expected):
    calls = [deletion(place) for place in range(1, 23)]
    catalog = [*calls[:carried], deletion(50)]
    events = fuse(tmp_path, [0.95] * 21 + [0.5], catalog=catalog, manta=calls)[1].events
    assert events.filter(pl.col("start").is_between(210_000, 220_000)).sort("start")["filter"].to_list() == expected


def test_an_absent_allele_or_a_carried_neighbour_counts_against_a_call_but_no_genotype_does_not(tmp_path):
    catalog = [deletion(1, gt="0/0"), deletion(2, gt="./."), deletion(3, size=1000)]
    events = fuse(tmp_path, [0.6] * 3, catalog=catalog, manta=[deletion(place) for place in (1, 2, 3)])[1].events
    called = events.filter(size=300).sort("start")
    assert called["filter"].to_list() == ["CatalogContradicts", None, "CatalogContradicts"]
    assert called["probability"][1] == pytest.approx(0.6)


def test_reads_reject_what_they_contradict_and_genotype_what_they_support(tmp_path):
    sample, fusion = fuse(tmp_path, [0.8, 0.8, 0.8, 0.2], manta=[deletion(place) for place in (1, 2, 3, 4)])
    support = {"genotype": "1/1", "gq": 40, "log_odds": 50.0, "ref_reads": 0, "alt_reads": 20}
    rows = [{"genotype": "0/0", "gq": 40, "log_odds": -5.0, "ref_reads": 30, "alt_reads": 0}, {"log_odds": 0.0}]
    reads = pl.DataFrame([*rows, support, support], GENOTYPE_COLUMNS)
    events = apply_read_evidence(fusion, sample, select_events(fusion), reads).events
    assert events.select("filter", "rule", "genotype", "alt_reads", pl.col("probability").round(2)).rows() == [
        ("ReadsContradict", "reads", "0/1", 0, 0.03),
        (None, None, "0/1", None, 0.8),
        (None, None, "1/1", 20, 0.8),
        ("LowScore", None, "1/1", 20, 0.2),
    ]


def test_a_rough_call_is_contradicted_only_by_unchanged_depth(tmp_path):
    calls = [symbolic("DEL", pos, pos + 5000, info="IMPRECISE;CIPOS=-900,900") for pos in (10_000, 50_000)]
    sample, fusion = fuse(tmp_path, [0.8, 0.8], manta=calls)
    reads = pl.DataFrame([{"log_odds": -5.0, "depth_ratio": ratio} for ratio in (0.6, 1.0)], GENOTYPE_COLUMNS)
    events = apply_read_evidence(fusion, sample, select_events(fusion), reads).events
    assert events["filter"].to_list() == [None, "ReadsContradict"]
