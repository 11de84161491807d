"""`cohort`, `cohort-join` and `import-fusorsv`, through the command line."""

import random
import resource
import subprocess
import sys

import pysam
import pytest

from cohort_files import call, deletion, merge, sites_of, text_of, write_sample, write_samples
from commands import refused, sv_weave
from svweave.cohort.run import run_cohort
from svweave.core.errors import InputError
from svweave.io.sheet import read_sheet
from vcf_checks import complaints

SEQUENCE = "ACGGT" * 20


def merged(folder, *arguments):
    sv_weave("cohort", *arguments, "--out", folder / "cohort.vcf.gz")
    return sites_of(folder / "cohort.vcf.gz")


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A folder with three samples' calls of every type, a reference, and their cohort with its trace."""
    folder = tmp_path_factory.mktemp("mixed")
    paths = write_samples(
        folder,
        A=[
            deletion(1000, 2000, ";PROB=0.98;CALLERS=delly,lumpy,manta", genotype="1/1"),
            call(5000, "<INS>"),
            call(7000, "N[chr2:300[", "SVTYPE=BND"),
            call(300, "]chr1:7000]N", "SVTYPE=BND", chrom="chr2"),
            deletion(20_000, 21_000, passed="LowScore"),
            deletion(100, 150, chrom="chr10"),
        ],
        B=[
            deletion(1011, 2020, ";PROB=0.7;CALLERS=delly,dysgu,manta"),
            call(5004, "N" + SEQUENCE),
            call(310, "]chr1:7005]N", "SVTYPE=BND", chrom="chr2"),
            deletion(30_000, 31_000, genotype="0/0"),
            deletion(101, 149, chrom="chr10"),
        ],
        C=[call(900, "<INV>", "END=5000;CT=3to3", chrom="chr2"), call(905, "<INV>", "END=5010;CT=5to5", chrom="chr2")],
    )
    fasta = folder / "reference.fa"
    fasta.write_text("".join(f">{name}\n{'ACGT' * 250_000}\n" for name in ("chr1", "chr2", "chr10")))
    merged(folder, *paths, "--fasta", fasta, "--trace", folder / "trace.tsv")
    return folder


def test_caller_support_is_apart_from_carrier_count(mixed):
    site = sites_of(mixed / "cohort.vcf.gz")[0]
    assert site.cells == {"A": "1/1:3:0.98", "B": "0/1:3:0.7", "C": "0/0"}
    assert [site.info[key] for key in ("CARRIERS", "AC", "AN", "AF")] == ["2", "3", "6", "0.5"]
    assert site.info["CALLERS"] == "delly,dysgu,lumpy,manta"


def test_every_type_comes_through_to_the_last_call_and_agrees_with_itself(mixed):
    sites = sites_of(mixed / "cohort.vcf.gz")
    assert [(s.chrom, s.pos, s.alt, s.info.get("END"), s.info.get("SVLEN"), s.info["CARRIERS"]) for s in sites] == [
        ("chr1", 1000, "<DEL>", "2000", "-1000", "2"),
        ("chr1", 5004, "T" + SEQUENCE, "5004", "100", "2"),
        ("chr1", 7000, "T[chr2:300[", None, None, "2"),
        ("chr2", 300, "]chr1:7000]T", None, None, "2"),
        ("chr2", 900, "<INV>", "5000", "4100", "1"),
        ("chr10", 100, "<DEL>", "150", "-50", "2"),
    ]
    assert [site.ref for site in sites] == ["ACGT"[(site.pos - 1) % 4] for site in sites]


def test_the_trace_accounts_for_every_record(mixed):
    rows = [line.split("\t") for line in (mixed / "trace.tsv").read_text().splitlines()[1:]]
    fates = {(sample, int(line)): site if dropped == "." else dropped for sample, line, site, dropped in rows}
    assert len(rows) == len(fates) == 13
    assert fates["A", 8] == fates["A", 9] == fates["B", 8] == "TRA_chr1_7000_chr2_300"
    assert fates["A", 10] == fates["B", 9] == "not PASS, or genotyped 0/0"
    assert fates["C", 6] == fates["C", 7] == "INV_chr2_900_4100"


def test_htslib_reads_it_and_sees_the_same_alleles(mixed):
    assert complaints(mixed / "cohort.vcf.gz") == ""
    with pysam.VariantFile(str(mixed / "cohort.vcf.gz")) as cohort:
        for record in cohort:
            alleles = [allele for sample in record.samples.values() for allele in sample["GT"]]
            assert (record.info["AC"], record.info["AN"]) == ((sum(alleles),), len(alleles))
        assert [record.id for record in cohort.fetch("chr10")] == ["DEL_chr10_100_50"]


@pytest.mark.parametrize(("missing", "filled", "alleles"), [("reference", "0/0", "8"), ("unknown", "./.", "6")])
def test_no_record_is_filled_and_a_call_always_counts(tmp_path, missing, filled, alleles):
    calls = {name: [deletion(1000, 2000, genotype=text)] for name, text in (("A", "0/1"), ("C", "./."), ("D", "./1"))}
    (site,) = merge(tmp_path, write_samples(tmp_path, B=[], **calls), missing=missing)
    assert site.cells == {"A": "0/1:1", "B": filled, "C": "0/1:1:.:.:1", "D": "0/1:1:.:.:1"}
    assert (site.info["CARRIERS"], site.info["AC"], site.info["AN"]) == ("3", "3", alleles)


def test_order_ids_and_file_names_do_not_matter(tmp_path):
    draw = random.Random(1)
    names = ["a b", 'say "x"', "$HOME", "=1:2"]
    places = {
        name: [(1000 * n + draw.randrange(200), draw.randrange(300, 500)) for n in range(1, 30)] for name in names
    }
    for run, label in (("first", "."), ("second", "same:id$")):
        paths = []
        for number, name in enumerate(draw.sample(names, 4)):
            records = [deletion(pos, pos + size, name=label) for pos, size in draw.sample(places[name], 29)]
            paths.append(write_sample(tmp_path / run / str(number) / "x.vcf", name, records))
        sites = merge(tmp_path / run, paths)
    assert text_of(tmp_path / "first/cohort.vcf.gz") == text_of(tmp_path / "second/cohort.vcf.gz")
    assert {name: sum(site.genotypes[name] == "0/1" for site in sites) for name in names} == dict.fromkeys(names, 29)


def test_a_fault_in_one_of_several_alike_files_names_that_file_and_line(tmp_path):
    paths = write_samples(tmp_path, A=[deletion(1000, 2000)], B=[deletion(1000, 2000), deletion("x", 2000)])
    with pytest.raises(InputError, match=r"B\.vcf, line 7"):
        merge(tmp_path, paths)


def test_a_name_that_would_cut_the_header_short_is_refused(tmp_path):
    path = write_sample(tmp_path / "A.vcf", "A\0", [deletion(1000, 2000)])
    assert "A.vcf: the sample's name 'A\\x00'" in refused("cohort", path, "--out", tmp_path / "cohort.vcf.gz")


def test_contigs_are_matched_whatever_their_spelling(tmp_path):
    plain = write_sample(tmp_path / "B.vcf", "B", [deletion(1000, 2000, chrom="1")], {"1": 1_000_000})
    (site,) = merge(tmp_path, [plain, *write_samples(tmp_path, A=[deletion(1000, 2000)])])
    assert (site.chrom, site.info["CARRIERS"]) == ("chr1", "2")


def test_more_files_than_may_be_open_come_from_a_list(tmp_path):
    paths = write_samples(tmp_path / "in", **{f"S{n:03}": [deletion(1000, 2000 + n % 3)] for n in range(450)})
    (tmp_path / "list.txt").write_bytes("".join(f"in/{path.name}\r\n\r\n" for path in paths).encode("utf-8-sig"))
    command = [sys.executable, "-m", "svweave", "cohort", "--list", tmp_path / "list.txt", "--out", "c.vcf.gz"]
    limit = resource.RLIMIT_NOFILE, (48, 48)
    subprocess.run(command, cwd=tmp_path, check=True, preexec_fn=lambda: resource.setrlimit(*limit))
    (site,) = sites_of(tmp_path / "c.vcf.gz")
    assert site.cells == {path.stem: "0/1:1" for path in paths}


def test_a_cohort_with_no_pass_call_is_valid_and_warns(tmp_path):
    paths = write_samples(tmp_path, A=[deletion(1000, 2000, passed="LowScore")], B=[])
    done = sv_weave("cohort", *paths, "--out", tmp_path / "cohort.vcf.gz")
    assert "A.vcf has no call left" in done.stderr
    assert sites_of(tmp_path / "cohort.vcf.gz") == []


def test_joined_parts_equal_one_run(mixed, tmp_path):
    inputs = [*mixed.glob("?.vcf"), "--fasta", mixed / "reference.fa"]
    parts = [tmp_path / f"part{n}.vcf.gz" for n in (1, 2, 3)]
    for number, part in enumerate(parts, 1):
        run_cohort(list(mixed.glob("?.vcf")), part, fasta=mixed / "reference.fa", part=f"{number}/3")
    assert [len(sites_of(part)) for part in parts] == [0, 3, 3]
    sv_weave("cohort-join", *reversed(parts), "--out", tmp_path / "joined.vcf.gz")
    assert text_of(tmp_path / "joined.vcf.gz") == text_of(mixed / "cohort.vcf.gz")
    assert (tmp_path / "joined.vcf.gz.tbi").exists()
    assert "part 2 of 3 is missing" in refused("cohort-join", parts[0], parts[2], "--out", tmp_path / "x.vcf.gz")
    sv_weave("cohort", *inputs, "--part", "2/3", "--missing", "unknown", "--out", parts[1])
    assert "other inputs or options" in refused("cohort-join", *parts, "--out", tmp_path / "x.vcf.gz")


@pytest.mark.parametrize(
    ("sample", "contigs", "message"),
    [
        ("A", {"chr1": 1_000_000}, "its sample 'A' is also that of"),
        ("B", {"chr1": 999_999}, "different genome builds"),
        ("B", {"NC_000001.11": 1_000_000}, "are none of those in"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(tmp_path, sample, contigs, message):
    paths = [*write_samples(tmp_path, A=[deletion(1000, 2000)]), write_sample(tmp_path / "x.vcf", sample, [], contigs)]
    assert message in refused("cohort", *paths, "--out", tmp_path / "out" / "cohort.vcf.gz")
    assert not list(tmp_path.glob("out/*"))


def test_a_fusorsv_folder_becomes_a_sheet(tmp_path):
    for name in ("N_S1/N_S1_S0.vcf", "N_S1/N_S1_S11.vcf", "N_S1/N_S1_S-1.vcf", "M_S18.vcf", "M_S99.vcf", "other.vcf"):
        write_sample(tmp_path / "in" / name, "X", [])
    done = sv_weave("import-fusorsv", tmp_path / "in", "--out", tmp_path / "sheets" / "sheet.csv")
    first, second = read_sheet(tmp_path / "sheets" / "sheet.csv")
    assert (first.name, list(first.callers), first.truth) == ("M", ["lumpy", "s99"], None)
    assert (second.name, second.callers["delly"].name, second.truth.name) == ("N_S1", "N_S1_S11.vcf", "N_S1_S0.vcf")
    assert done.stderr.count("skipped") == 2
