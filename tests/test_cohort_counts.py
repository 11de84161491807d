"""Ploidy, sex, near matches and IDs in the cohort VCF."""

import logging
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from call_text import save
from cohort_files import GRCH38, call, deletion, merge, write_ped, write_sample, write_samples
from svweave.cohort.merge import CARRIER_COLUMNS
from svweave.cohort.reader import read_header
from svweave.cohort.similar import similar_sites
from svweave.core.errors import InputError
from svweave.fusion.folder import CANDIDATE_COLUMNS
from svweave.fusion.fused_vcf import PARTIAL_LINE

SEXES = "sample,sex\nhe,M\nshe,female\nhim,male\n"


def genome(heterozygous_on_x):
    autosomal = [deletion(n * 10_000, n * 10_000 + 500, genotype=("0/1", "1/1")[n % 2]) for n in range(1, 41)]
    genotypes = ["0/1"] * heterozygous_on_x + ["1/1"] * (40 - heterozygous_on_x)
    on_x = [deletion(n * 10**6, n * 10**6 + 500, chrom="chrX", genotype=text) for n, text in enumerate(genotypes, 10)]
    return autosomal + on_x


def test_sex_sets_ploidy_outside_the_pseudoautosomal_regions(tmp_path):
    calls = [
        deletion(100_000, 101_000, chrom="chrX", genotype="1/1"),
        deletion(9_000_000, 9_001_000, chrom="chrX", genotype="1/1"),
        deletion(9_000_000, 9_001_000, chrom="chrY", genotype="0/1"),
        call(5000, "N[chrX:20000000[", "SVTYPE=BND"),
    ]
    paths = write_samples(
        tmp_path, GRCH38, he=calls, she=[*calls, deletion(8 * 10**6, 9 * 10**6, chrom="chrY")], him=[]
    )
    sites = merge(tmp_path, paths, sheet=save(tmp_path / "sexes.csv", SEXES), trace=tmp_path / "trace.tsv")
    assert [(site.chrom, *site.genotypes.values(), site.info["AC"], site.info["AN"]) for site in sites] == [
        ("chr1", "1", "0", "0/1", "2", "4"),
        ("chrX", "1/1", "0/0", "1/1", "4", "6"),
        ("chrX", "1", "0", "1/1", "3", "4"),
        ("chrX", "1", "0", "0/1", "2", "4"),
        ("chrY", "1", "0", ".", "1", "2"),
    ]
    assert (tmp_path / "trace.tsv").read_text().count("on Y in a female") == 2


def test_another_species_is_diploid_unless_its_regions_are_given(tmp_path):
    paths = write_samples(tmp_path, {"X": 10**6}, he=[deletion(n, n + 100, chrom="X") for n in (100, 5000)])
    sheet, par = save(tmp_path / "sexes.csv", SEXES), save(tmp_path / "par.bed", "X\t0\t1000\n")
    assert [site.info["AN"] for site in merge(tmp_path, paths, sheet=sheet)] == ["2", "2"]
    assert [site.info["AN"] for site in merge(tmp_path, paths, sheet=sheet, par=par)] == ["2", "1"]
    assert read_header(tmp_path / "cohort.vcf.gz").pars.rows() == [("X", 0, 1000)]


def test_sex_is_inferred_and_a_contradiction_is_reported(tmp_path, caplog):
    paths = write_samples(tmp_path, GRCH38, a=genome(3), b=genome(20), c=genome(20), d=[])
    paths.append(write_sample(tmp_path / "e.vcf", "e f", [], GRCH38, ["##SAMPLE=<ID=e%20f,Sex=male>"]))
    with caplog.at_level(logging.INFO, "svweave"):
        merge(tmp_path, paths, ped=write_ped(tmp_path, "F c 0 0 1"))
    sexes = read_header(tmp_path / "cohort.vcf.gz").sexes
    assert {name: (sex.sex, sex.source, sex.contradicted) for name, sex in sexes.items()} == {
        "a": ("male", "inferred", False),
        "b": ("female", "inferred", False),
        "c": ("male", "given", True),
        "e f": ("male", "given", False),
    }
    for message in ("Inferred to be male: a.", "c is given as male, but the calls look female", "sex of d is unknown"):
        assert message in caplog.text


def test_a_rejected_candidate_or_a_near_match_is_not_reference(tmp_path):
    paths = write_samples(
        tmp_path,
        A=[deletion(10_000, 12_000), call(30_000, "<INS>", "SVLEN=300"), call(7000, "N[chr2:300[")],
        B=[
            deletion(10_050, 12_000, ";PROB=0.2", passed="LowScore"),
            call(310, "]chr1:7005]N", chrom="chr2", passed="No"),
        ],
        C=[deletion(10_000, 11_200), call(29_800, "<DUP>", "END=30100", passed="LowQual")],
        D=[deletion(10_000, 12_000, genotype="0/0"), deletion(10_000, 10_300, passed="LowScore")],
    )
    sites = {site.id: site for site in merge(tmp_path, paths)}
    site = sites["DEL_chr1_10000_2000"]
    assert site.cells == {"A": "0/1:1", "B": "./.:.:.:0.2", "C": "./.:.:.:1.0", "D": "0/0"}
    assert (site.info["CARRIERS"], site.info["AN"]) == ("1", "4")
    assert list(sites["INS_chr1_30000_300"].genotypes.values()) == ["0/1", "0/0", "./.", "0/0"]
    for name in ("TRA_chr1_7000_chr2_300", "TRA_chr1_7000_chr2_300_mate"):
        assert list(sites[name].genotypes.values()) == ["0/1", "./.", "0/0", "0/0"]


def test_candidates_that_a_fused_vcf_leaves_out_count_too(tmp_path, caplog):
    fused = write_sample(tmp_path / "B.vcf.gz", "B", [], meta=[PARTIAL_LINE])
    paths = [*write_samples(tmp_path, A=[deletion(10_000, 12_000)]), fused]
    assert merge(tmp_path, paths)[0].cells["B"] == "0/0"
    assert "lies beside B.vcf.gz" in caplog.text
    event = {"chrom": "chr1", "start": 10_000, "end": 12_000, "type": "DEL", "size": 2000, "probability": 0.01}
    pl.DataFrame([event | {"accepted": False}], CANDIDATE_COLUMNS).write_parquet(tmp_path / "B.candidates.parquet")
    assert merge(tmp_path, paths)[0].cells["B"] == "./.:.:.:0.01"


def test_every_one_of_many_rejected_candidates_finds_its_site(tmp_path):
    others = {f"S{n}": [deletion(10_000 + n, 12_000, passed="LowScore")] for n in range(150)}
    (site,) = merge(tmp_path, write_samples(tmp_path, A=[deletion(10_000, 12_000)], **others))
    assert site.info["AN"] == "2"


def test_sites_keep_their_ids_when_samples_are_added(tmp_path):
    first = write_samples(tmp_path, A=[deletion(1000, 2000), call(7000, "N[chr2:300[")])
    before = [site.id for site in merge(tmp_path, first)]
    moved = [deletion(1020, 2010), call(7010, "N[chr2:305[")]
    more = [*first, *write_samples(tmp_path, B=moved, C=[*moved, deletion(50_000, 51_000)])]
    assert not {site.id for site in merge(tmp_path, more, "fresh.vcf.gz")} & set(before)
    for name, options in (("new.vcf.gz", {"previous": tmp_path / "cohort.vcf.gz"}), ("cohort.vcf.gz", {})):
        sites = merge(tmp_path, more, name, **options)
        assert [site.id for site in sites] == [*before[:2], "DEL_chr1_50000_1000", before[2]]
        assert sites[0].pos == 1020


def test_a_new_site_never_takes_an_id_that_another_has_kept(tmp_path):
    merge(tmp_path, write_samples(tmp_path, A=[deletion(1000, 2000)]))
    merge(tmp_path, write_samples(tmp_path, A=[deletion(1200, 2200)]))
    sites = merge(tmp_path, write_samples(tmp_path, A=[deletion(1000, 2000), deletion(1200, 2200)]))
    assert [(site.pos, site.id) for site in sites] == [(1000, "DEL_chr1_1000_1000.2"), (1200, "DEL_chr1_1000_1000")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["F x 0 0 1"], "names none of the cohort's samples"),
        (["F A 0 0 2", "F kid A 0 1"], "line 2: this makes 'A' male, but"),
        (["F A A 0 1"], "their own parent"),
        (["F A 0 0"], "line 1: expected the columns"),
        (["F A b c 1", "F A b d 1"], "other parents on an earlier line"),
    ],
)
def test_a_pedigree_that_cannot_be_right_is_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        merge(tmp_path, write_samples(tmp_path, A=[]), ped=write_ped(tmp_path, *lines))


def random_variants(draw, count):
    rows = []
    for _ in range(count):
        kind, start, size = (
            draw.choice(["DEL", "DUP", "INV", "INS", "TRA"]),
            draw.randrange(1, 3000),
            draw.randrange(50, 1500),
        )
        row = {"chrom": draw.choice("12"), "type": kind, "start": start, "end": start + size, "size": size}
        if kind == "INS":
            row |= {"end": start, "size": draw.choice([size, None])}
        if kind == "TRA":
            row |= {"end": start, "size": None, "mate_chrom": "12"[row["chrom"] == "1"], "mate_pos": 2 * size}
        rows.append(row)
    return pl.DataFrame(rows, CARRIER_COLUMNS)


def resembles(a, b, reach):
    kinds, sizes = {a["type"], b["type"]}, sorted([a["size"] or 0, b["size"] or 0])
    if kinds == {"TRA"}:
        ends = (b["start"], b["mate_pos"]) if a["chrom"] == b["chrom"] else (b["mate_pos"], b["start"])
        return max(abs(a["start"] - ends[0]), abs(a["mate_pos"] - ends[1])) <= reach
    if a["chrom"] != b["chrom"] or 0 < 2 * sizes[0] < sizes[1]:
        return False
    shared = min(a["end"], b["end"]) - max(a["start"], b["start"])
    if kinds == {"INS"} or (kinds == {"INS", "DUP"} and sizes[0]):
        return -shared <= reach
    close = max(abs(a["start"] - b["start"]), abs(a["end"] - b["end"])) <= reach
    return len(kinds) == 1 and (close or 2 * shared >= sizes[1])


@settings(max_examples=40, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 16), st.sampled_from([1, 200, 500]))
def test_similar_sites_agree_with_comparing_every_pair(seed, count, reach):
    draw = random.Random(seed)
    sites, variants = random_variants(draw, count), random_variants(draw, 60)
    pairs = [
        (i, j)
        for i, a in enumerate(sites.to_dicts())
        for j, b in enumerate(variants.to_dicts())
        if resembles(a, b, reach)
    ]
    assert sorted(similar_sites(sites, variants, reach).select("site", "variant").rows()) == pairs
