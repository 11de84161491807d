"""Liftover, judged by the bases that a variant affects in each build."""

import random

import pytest

from cohort_files import call, deletion, sites_of, write_sample
from commands import refused, sv_weave
from vcf_checks import complaints

draw = random.Random(1)
OLD = {name: "".join(draw.choices("ACGT", k=10_000)) for name in ("1", "2")}
INSERTED = "".join(draw.choices("ACGT", k=60))


def reverse(bases):
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


# Contig 1 gains 100 bases at its start and loses 5000-6000; contig 2 is turned round and comes first.
NEW = {"chrB": reverse(OLD["2"]), "chrA": "A" * 100 + OLD["1"][:5000] + OLD["1"][6000:]}
CHAIN = (
    "chain 1 chr1 10000 + 0 10000 chrA 9100 + 100 9100 1\n5000\t1000\t0\n4000\n\n"
    "chain 1 chr2 10000 + 0 10000 chrB 10000 - 0 10000 2\n10000\n\n"
)


def lift(folder, fasta="new.fa"):
    return "liftover", folder / "cohort.vcf.gz", "--chain", folder / "old.chain", "--fasta", folder / fasta


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liftover")
    records = [
        deletion(1000, 2000, chrom="1", genotype="1/1"),
        call(3000, "N[2:7000[", chrom="1"),
        deletion(4000, 7000, chrom="1"),
        deletion(5500, 6500, chrom="1"),
        deletion(1000, 1300, ";IMPRECISE;CIPOS=-10,5;CIEND=-30,30", chrom="2"),
        call(4000, "N" + INSERTED, chrom="2"),
    ]
    sample = write_sample(folder / "A.vcf", "A", records, dict.fromkeys(OLD, 10_000))
    sv_weave("cohort", sample, "--out", folder / "cohort.vcf.gz")
    (folder / "old.chain").write_text(CHAIN)
    (folder / "new.fa").write_text("".join(f">{name}\n{bases}\n" for name, bases in NEW.items()))
    sv_weave(*lift(folder), "--out", folder / "new.vcf.gz")
    return folder


@pytest.fixture(scope="module")
def lifted(folder):
    return {site.id: site for site in sites_of(folder / "new.vcf.gz")}


def test_deletions_remove_the_same_bases(lifted):
    for name, removed in (("DEL_1_1000_1000", OLD["1"][1000:2000]), ("DEL_2_1000_300", reverse(OLD["2"][1000:1300]))):
        site = lifted[name]
        assert NEW[site.chrom][site.pos : int(site.info["END"])] == removed
        assert int(site.info["SVLEN"]) == -len(removed)


def test_an_insertion_on_a_turned_contig_gives_the_same_haplotype(lifted):
    site = lifted["INS_2_4000_60"]
    haplotype = NEW["chrB"][: site.pos - 1] + site.alt + NEW["chrB"][site.pos :]
    assert haplotype == reverse(OLD["2"][:4000] + INSERTED + OLD["2"][4000:])


def test_a_translocation_turns_with_its_mate(lifted):
    site = lifted["TRA_1_3000_2_7000"]
    assert (site.chrom, site.pos, site.alt[1:], site.info["POS2"]) == ("chrA", 3100, "]chrB:3001]", "3001")
    mate = lifted[site.info["MATEID"]]
    assert (mate.chrom, mate.pos, mate.alt[1:], mate.info["LIFTED_FROM"]) == ("chrB", 3001, "]chrA:3100]", "2:7000")
    assert (mate.info["MATEID"], mate.cells) == (site.id, site.cells)


def test_confidence_intervals_turn_with_their_breakpoints(lifted):
    info = lifted["DEL_2_1000_300"].info
    assert (info["CIPOS"], info["CIEND"], "IMPRECISE" in info) == ("-30,30", "-10,10", True)


def test_records_are_sorted_anew_and_keep_their_samples(lifted):
    assert [site.chrom for site in lifted.values()] == ["chrB", "chrB", "chrB", "chrA", "chrA"]
    assert all(site.ref == NEW[site.chrom][site.pos - 1] for site in lifted.values())
    site = lifted["DEL_1_1000_1000"]
    assert (site.cells, site.info["AC"], site.info["LIFTED_FROM"]) == ({"A": "1/1:1"}, "2", "1:1000")


def test_what_cannot_move_is_kept_with_its_reason(folder):
    rest = sites_of(folder / "new.unlifted.vcf.gz")
    assert [(site.pos, site.info["UNLIFTED"]) for site in rest] == [(4000, "Resized"), (5500, "Unmapped")]


@pytest.mark.parametrize("name", ["new", "new.unlifted"])
def test_bcftools_converts_and_indexes_it(folder, name):
    assert complaints(folder / f"{name}.vcf.gz") == ""


def test_a_reference_that_the_chain_does_not_lead_to_is_refused(folder):
    (folder / "other.fa").write_text(f">chrA\n{OLD['1']}\n")
    assert "leads to another build" in refused(*lift(folder, "other.fa"), "--out", folder / "x.vcf.gz")
    assert not list(folder.glob("x.*"))
