"""Inheritance, de novo variants and Mendelian errors, from callers' files and with genotypes from reads."""

import random

import pytest

from call_text import save
from cohort_files import GRCH38, call, clear_deletion, deletion, merge, sites_of, write_ped, write_sample, write_samples
from commands import sv_weave
from svweave.cohort.annotation import run_annotate
from svweave.cohort.family_checks import check_families
from svweave.cohort.reader import read_header
from svweave.cohort.run import run_add_genotypes, run_cohort_join
from svweave.core.errors import InputError
from vcf_checks import complaints


def at(number, make=clear_deletion, **more):
    return make(number * 10**6, number * 10**6 + 1000, **more)


def inheritance(sites):
    return [(site.value("kid", "INH"), site.info.get("DENOVO")) for site in sites]


@pytest.fixture
def trio(tmp_path):
    """The child has sites 1 to 7 and two on X, the parents some of them."""
    weak = at(5, deletion, info=";PROB=0.6;CALLERS=manta")
    kid = [at(1), at(2), at(3), at(4), weak, at(6), at(7, genotype="1/1"), at(8, chrom="chrX"), at(9, chrom="chrX")]
    mum = [at(1), at(3), at(6, deletion, info=";PROB=0.05", passed="LowScore"), at(7), at(8, chrom="chrX")]
    paths = write_samples(tmp_path, GRCH38, kid=kid, mum=mum, dad=[at(2), at(3), at(9, chrom="chrX")])
    merge(tmp_path, paths, ped=write_ped(tmp_path))
    return tmp_path / "cohort.vcf.gz"


def test_inheritance_from_callers(trio):
    assert inheritance(sites_of(trio)) == [
        ("maternal", None),
        ("paternal", None),
        ("both", None),
        ("denovo", "kid"),
        ("possible_denovo", None),
        ("unknown", None),
        ("maternal", None),
        ("maternal", None),
        ("denovo", "kid"),  # A son's X is not his father's.
    ]
    assert complaints(trio) == ""


def test_mendelian_errors_are_counted_by_type_and_written_beside_the_vcf(trio):
    rows = check_families(trio).rows()
    assert rows == [("kid", "dad", "mum", kind, 6, 3, 0.5, 2, None) for kind in ("all", "DEL")]
    assert "kid\tdad\tmum\tDEL\t6\t3\t0.5\t2" in trio.with_name("cohort.families.tsv").read_text()


def test_parts_give_the_same_families(trio, tmp_path):
    for part in (1, 2):
        merge(tmp_path, list(tmp_path.glob("*.vcf")), f"{part}.vcf.gz", ped=tmp_path / "family.ped", part=f"{part}/2")
    run_cohort_join([tmp_path / "1.vcf.gz", tmp_path / "2.vcf.gz"], tmp_path / "joined.vcf.gz")
    assert (tmp_path / "joined.families.tsv").read_text() == (tmp_path / "cohort.families.tsv").read_text()


def test_one_parent_or_a_common_variant_gives_no_denovo(tmp_path):
    paths = write_samples(tmp_path, GRCH38, kid=[at(1), at(2)], mum=[at(1)], dad=[], a=[at(2)], b=[at(2)])
    ped = write_ped(tmp_path)
    assert inheritance(merge(tmp_path, paths[:2], ped=ped)) == [("maternal", None), ("unknown", None)]
    assert inheritance(merge(tmp_path, paths, ped=ped)) == [("maternal", None), ("possible_denovo", None)]


def test_one_caller_is_enough_only_for_a_likely_heterozygous_call(tmp_path):
    kid = [at(n, deletion, info=";PROB=0.95;CALLERS=manta", genotype=text) for n, text in ((1, "0/1"), (2, "1/1"))]
    sites = merge(tmp_path, write_samples(tmp_path, GRCH38, kid=kid, mum=[], dad=[]), ped=write_ped(tmp_path))
    assert inheritance(sites) == [("denovo", "kid"), ("possible_denovo", None)]


def test_a_stranger_given_as_the_father_is_reported(tmp_path, caplog):
    draw = random.Random(1)
    dad, mum, other = ([[draw.random() < 0.5 for _ in "ab"] for _ in range(200)] for _ in range(3))
    kid = [[draw.choice(one), draw.choice(two)] for one, two in zip(dad, mum, strict=True)]
    people = {"dad": dad, "mum": mum, "kid": kid, "other": other}
    calls = {
        name: [at(n, genotype="1/1" if all(two) else "0/1") for n, two in enumerate(alleles, 1) if any(two)]
        for name, alleles in people.items()
    }
    paths = write_samples(tmp_path, {"chr1": 10**9}, **calls)
    merge(tmp_path, paths, ped=write_ped(tmp_path))
    assert check_families(tmp_path / "cohort.vcf.gz").select("errors", "problem").row(0) == (0, None)
    merge(tmp_path, paths, ped=write_ped(tmp_path, "F kid other mum 0"))
    assert "other does not look like the father of kid" in caplog.text
    assert "mum does not" not in caplog.text


def write_genotypes(cohort, name, cells, meta=()):
    """As `genotype` writes them, with 0/0 at each site that `cells` does not number."""
    records = [
        f"{site.chrom} {site.pos} {site.id} N {site.alt} . PASS . GT:GQ:AD {cells.get(number, '0/0:60:30,0')}"
        for number, site in enumerate(sites_of(cohort), 1)
    ]
    return write_sample(cohort.parent / "reads" / f"{name}.vcf", name, records, GRCH38, meta)


HET, HOM, NO_READS = "0/1:60:15,15", "1/1:60:0,30", "./.:.:0,0"


def test_reads_decide_genotypes_and_denovo(trio, tmp_path):
    write_genotypes(
        trio, "kid", {1: HOM, 2: "0/0:60:30,0", 3: HET, 4: HET, 5: HET, 6: HET, 7: HOM, 8: "1:60:0,9", 9: HOM}
    )
    write_genotypes(trio, "mum", {1: HET, 3: HET, 7: HET, 8: HET, 9: NO_READS})
    write_genotypes(trio, "dad", {1: HET, 2: HET, 3: HET, 4: "0/0:25:20,3", 7: HET, 9: "1:60:0,9"})
    sv_weave("add-genotypes", trio, tmp_path / "reads", "--out", out := tmp_path / "genotyped.vcf.gz")
    sites = sites_of(out)
    assert inheritance(sites) == [
        ("both", None),
        ("paternal", None),
        ("both", None),
        ("possible_denovo", None),  # The father has some reads of it.
        ("denovo", "kid"),
        ("denovo", "kid"),  # The mother's reads overrule her weak candidate.
        ("both", None),
        ("maternal", None),
        ("unknown", None),
    ]
    assert sites[0].cells == {
        "dad": "0/1:0/1:60:15,15",
        "kid": "1/1:1/1:60:0,30:.:3:0.99:.:.:both",
        "mum": "0/1:0/1:60:15,15:.:3:0.99",
    }
    assert [sites[0].info[key] for key in ("AC", "AN", "CARRIERS")] == ["4", "6", "3"]
    assert (sites[1].value("kid", "GT"), sites[1].value("kid", "RGT")) == ("0/1", "0/0")
    assert sites[8].genotypes == {"dad": "1", "kid": "1", "mum": "./."}
    assert complaints(out) == ""


def test_a_later_sample_gets_a_column_and_leaves_the_others_alone(trio, tmp_path):
    run_add_genotypes(trio, [write_genotypes(trio, "mum", {1: HET})], first := tmp_path / "first.vcf.gz")
    late = write_genotypes(first, "brother", {4: HET, 5: NO_READS, 8: HOM}, ["##SAMPLE=<ID=brother,Sex=male>"])
    run_add_genotypes(first, [late], out := tmp_path / "second.vcf.gz", ped=write_ped(tmp_path, "F brother dad mum 0"))
    sites = sites_of(out)
    assert [site.genotypes["brother"] for site in sites] == ["0/0", "0/0", "0/0", "0/1", "./.", "0/0", "0/0", "1", "0"]
    assert [dict(list(site.cells.items())[:3]) for site in sites] == [site.cells for site in sites_of(first)]
    assert (sites[3].info["AN"], sites[3].value("brother", "INH")) == ("8", "possible_denovo")
    assert sorted(read_header(out).parents) == ["brother", "kid"]


def test_a_site_that_no_reads_can_genotype_keeps_its_cells_on_both_breakends(tmp_path):
    paths = write_samples(tmp_path, A=[call(7000, "N[chr2:300["), call(9000, "N[chr2:9000[")], B=[])
    merge(tmp_path, paths)
    reads = write_genotypes(tmp_path / "cohort.vcf.gz", "B", {1: NO_READS, 2: HET, 3: NO_READS, 4: NO_READS})
    run_add_genotypes(tmp_path / "cohort.vcf.gz", [reads], tmp_path / "out.vcf.gz")
    assert [site.genotypes["B"] for site in sites_of(tmp_path / "out.vcf.gz")] == ["0/0", "0/1", "0/0", "0/1"]


def test_a_cohort_without_sites_goes_through_every_step(tmp_path):
    paths = write_samples(tmp_path, GRCH38, kid=[], mum=[], dad=[])
    merge(tmp_path, paths, ped=write_ped(tmp_path))
    cohort, genotyped = tmp_path / "cohort.vcf.gz", tmp_path / "genotyped.vcf.gz"
    run_add_genotypes(cohort, [write_genotypes(cohort, "kid", {})], genotyped)
    genes = save(tmp_path / "genes.gff3", "chr1\tx\tgene\t1\t9\t.\t+\t.\tID=G\n")
    options = {"genes": genes, "frequencies": cohort, "table": tmp_path / "table.tsv"}
    assert run_annotate(genotyped, tmp_path / "annotated.vcf.gz", **options).is_empty()
    assert check_families(tmp_path / "annotated.vcf.gz")["sites"].to_list() == [0]
    merge(tmp_path, paths)
    assert not (tmp_path / "cohort.families.tsv").exists()


def test_genotypes_of_other_sites_are_refused(trio, tmp_path):
    path = write_genotypes(trio, "mum", {})
    save(path, path.read_text().replace("DEL_chr1_2000000_1000", "other"))
    with pytest.raises(InputError, match="lacks 1 of the cohort's sites, such as DEL_chr1_2000000_1000"):
        run_add_genotypes(trio, [path], tmp_path / "out.vcf.gz")
    with pytest.raises(InputError, match="has no sample with GT and GQ"):
        run_add_genotypes(trio, [tmp_path / "kid.vcf"], tmp_path / "out.vcf.gz")
    assert not list(tmp_path.glob("out*"))


def test_a_sample_with_no_reads_at_a_site_is_unknown_there_even_if_it_is_the_only_one_with_reads(tmp_path):
    merge(tmp_path, write_samples(tmp_path, A=[deletion(7000, 8000)], B=[]))
    reads = write_genotypes(tmp_path / "cohort.vcf.gz", "B", {1: NO_READS})
    run_add_genotypes(tmp_path / "cohort.vcf.gz", [reads], tmp_path / "out.vcf.gz")
    assert [site.genotypes["B"] for site in sites_of(tmp_path / "out.vcf.gz")] == ["./."]
