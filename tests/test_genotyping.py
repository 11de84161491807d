"""Genotypes from reads, on a small genome whose every variant is known."""

import numpy as np
import polars as pl
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from commands import refused, sv_weave
from svweave.core.calls import VARIANT_COLUMNS
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.reads import batches, locus_genotypes
from svweave.reads.alleles import unpack_carriers
from svweave.reads.catalog import read_catalog
from svweave.reads.genotyping import genotype_variants
from svweave.reads.run import run_genotype
from svweave.reads.sequences import KmerIndex, Kmers
from svweave.simulate.alignments import write_bam
from svweave.simulate.population import Population, Variant, random_bases, write_reference
from vcf_checks import complaints

RNG = np.random.default_rng(3)


def dna(length):
    return random_bases(RNG, length).tobytes().decode()


UNIT, REPEAT = dna(30), 60_000
CHR1 = dna(REPEAT) + UNIT * 6 + dna(10_000) + "AC" * 15 + dna(20_000)
GENOME = {"chr1": CHR1, "chr2": dna(12_000), "chrX": dna(12_000), "chrY": dna(4000)}
SHORT_REPEAT = REPEAT + 10_180
# Each variant, with its copies on the two haplotypes.
CARRIED = {
    "het_deletion": (Variant("chr1", 4000, "DEL", 2000), (1, 0)),
    "hom_deletion": (Variant("chr1", 10_000, "DEL", 120), (1, 1)),
    "het_insertion": (Variant("chr1", 14_000, "INS", 700, dna(700)), (0, 1)),
    "hom_insertion": (Variant("chr1", 18_000, "INS", 90, dna(90)), (1, 1)),
    "duplication": (Variant("chr1", 22_000, "DUP", 3000), (1, 0)),
    "inversion": (Variant("chr1", 29_000, "INV", 2500), (1, 1)),
    "long_deletion": (Variant("chr1", 36_000, "DEL", 12_000), (0, 1)),
    "fewer_units": (Variant("chr1", REPEAT, "DEL", 120), (1, 0)),
    "more_units": (Variant("chr1", REPEAT, "INS", 300, UNIT * 10), (0, 1)),
    "small_expansion": (Variant("chr1", SHORT_REPEAT, "INS", 40, "AC" * 20), (1, 1)),
    "on_x": (Variant("chrX", 6000, "DEL", 400), (1, 1)),
}
ABSENT = {
    "absent_deletion": Variant("chr1", 52_000, "DEL", 1500),
    "absent_insertion": Variant("chr1", 56_000, "INS", 300, dna(300)),
    "one_unit_less": Variant("chr1", REPEAT, "DEL", 60),
    "large_expansion": Variant("chr1", SHORT_REPEAT, "INS", 60, "AC" * 30),
    "unread": Variant("chr1", 84_000, "DEL", 200),
    "on_y": Variant("chrY", 2000, "DEL", 200),
}
SITES = {name: variant for name, (variant, _) in CARRIED.items() if name != "small_expansion"} | ABSENT
TRUTH = {name: ("0/1", "1/1")[sum(CARRIED[name][1]) - 1] if name in CARRIED else "0/0" for name in SITES}
TRUTH["unread"] = None
UNREAD = range(81_000, 87_000)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A folder with ref.fa and s.bam. The sample has one X and one Y, and no reads in UNREAD."""
    folder = tmp_path_factory.mktemp("reads")
    variants, copies = zip(*CARRIED.values(), strict=True)
    genome = {name: bases.encode() for name, bases in GENOME.items()}
    population = Population(genome, list(variants), {"s": np.array(copies, bool).T})
    write_reference(population, folder / "ref.fa")
    pysam.faidx(str(folder / "ref.fa"))
    write_bam(np.random.default_rng(1), population, "s", folder / "all.bam", 30)
    with pysam.AlignmentFile(folder / "all.bam") as reads, pysam.AlignmentFile(folder / "s.bam", "wb", reads) as out:
        for read in reads:
            is_second_copy = read.reference_name in ("chrX", "chrY") and read.query_name.split(":")[1] == "1"
            if not is_second_copy and read.reference_start not in UNREAD:
                out.write(read)
    pysam.index(str(folder / "s.bam"))
    (folder / "par.bed").write_text("chrX\t0\t1000\n")
    return folder


def record(name, variant, *, spelled=True, info="", samples=()):
    bases = GENOME[variant.chrom]
    ref, alt = bases[variant.start - 1], f"<{variant.type}>"
    if spelled and variant.type in ("DEL", "INS"):
        ref, alt = bases[variant.start - 1 : variant.end], ref + variant.sequence
    else:
        info = f"END={variant.end};{info}"
    genotypes = ["GT", *samples] if samples else []
    return "\t".join(
        map(str, [variant.chrom, variant.start, name, ref, alt, ".", ".", info.strip(";") or ".", *genotypes])
    )


def catalog(path, records, samples=(), header=()):
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"] + (
        ["FORMAT", *samples] if samples else []
    )
    path.write_text("\n".join(["##fileformat=VCFv4.2", *header, "\t".join(columns), *records, ""]))
    return path


def genotyped(data, tmp_path, records, bam="s.bam", **options):
    sites = catalog(tmp_path / "sites.vcf", records)
    table = run_genotype(data / bam, data / "ref.fa", sites, tmp_path / "out.vcf.gz", **{"threads": 1, **options})
    assert not complaints(tmp_path / "out.vcf.gz")
    return {row["id"]: row for row in table.iter_rows(named=True)}


def judged(data, rows, bam="s.bam", fasta="ref.fa"):
    variants = pl.DataFrame(rows, VARIANT_COLUMNS)
    return genotype_variants(data / bam, Reference(data / fasta), variants, threads=1)


def test_the_command_writes_the_true_genotype_of_each_spelled_allele(data, tmp_path):
    sites = catalog(tmp_path / "sites.vcf", [record(*site) for site in SITES.items()])
    out = tmp_path / "out.vcf.gz"
    sv_weave("genotype", data / "s.bam", "--fasta", data / "ref.fa", "--catalog", sites, "--out", out)
    with pysam.VariantFile(out) as vcf:
        records = {site.id: site for site in vcf}
    samples = {name: site.samples["s"] for name, site in records.items()}
    assert {name: None if None in s["GT"] else "{}/{}".format(*s["GT"]) for name, s in samples.items()} == TRUTH
    assert list(records["unread"].filter) == ["NoReads"]
    assert [samples[name]["CN"] for name in ("het_deletion", "duplication", "absent_deletion")] == [1, 3, 2]
    assert samples["hom_deletion"]["AD"][0] == 0 < samples["hom_deletion"]["AD"][1]
    assert samples["het_insertion"]["PL"][1] == 0
    assert samples["het_insertion"]["GQ"] > 30
    assert 24 < samples["absent_insertion"]["DP"] < 36


def test_symbolic_alleles_need_no_sequence_and_no_exact_breakpoints(data, tmp_path):
    names = [name for name, variant in SITES.items() if not REPEAT <= variant.start <= SHORT_REPEAT]
    moved = {name: Variant(v.chrom, v.start + min(v.size // 8, 60), v.type, v.size) for name, v in SITES.items()}
    found = genotyped(data, tmp_path, [record(name, moved[name], spelled=False) for name in names])
    assert {name: row["genotype"] for name, row in found.items()} == {name: TRUTH[name] for name in names}


def test_a_frequency_is_not_evidence(data, tmp_path):
    found = genotyped(
        data, tmp_path, [record(name, SITES[name], info="AF=1") for name in ("unread", "absent_deletion")]
    )
    assert (found["unread"]["genotype"], found["absent_deletion"]["genotype"]) == (None, "0/0")


@pytest.mark.parametrize(("sex", "on_x", "on_y"), [("male", "1", "0"), ("female", "1/1", None)])
def test_ploidy_follows_sex(data, tmp_path, sex, on_x, on_y):
    found = genotyped(data, tmp_path, [record(*site) for site in SITES.items()], sex=sex, par=data / "par.bed")
    assert [found[name]["genotype"] for name in ("on_x", "on_y", "het_deletion")] == [on_x, on_y, "0/1"]


def test_a_cram_in_two_processes_gives_what_the_bam_gives_in_one(data, tmp_path, monkeypatch):
    cram = tmp_path / "s.cram"
    pysam.view("-C", "-T", str(data / "ref.fa"), "-o", str(cram), str(data / "s.bam"), catch_stdout=False)
    pysam.index(str(cram))
    records = [record(*site) for site in SITES.items()]
    expected = genotyped(data, tmp_path, records)
    monkeypatch.setattr(batches, "BATCH_ALLELES", 1)
    assert genotyped(data, tmp_path, records, cram, threads=2) == expected


def test_many_alleles_of_one_repeat_are_searched_in_groups(data, tmp_path, monkeypatch):
    monkeypatch.setattr(locus_genotypes, "GROUP_HAPLOTYPES", 3)
    rivals = {f"units{n}": Variant("chr1", REPEAT, "INS", 30 * n, UNIT * n) for n in (2, 3, 20, 24, 30, 40)}
    sites = rivals | {name: SITES[name] for name in ("fewer_units", "more_units")}
    found = genotyped(data, tmp_path, [record(*site) for site in sites.items()])
    assert {name for name, row in found.items() if row["genotype"] != "0/0"} == {"fewer_units", "more_units"}


def test_of_two_similar_symbolic_alleles_only_the_better_placed_is_called(data, tmp_path):
    sites = {"exact": SITES["het_deletion"], "near": Variant("chr1", 4100, "DEL", 2000)}
    found = genotyped(data, tmp_path, [record(*site, spelled=False) for site in sites.items()])
    assert (found["exact"]["genotype"], found["near"]["genotype"]) == ("0/1", None)


def test_every_allele_gets_a_record_even_if_it_cannot_be_genotyped(data, tmp_path):
    replaced = CHR1[9989:10_130]
    records = [
        f"chr1\t100\tsnv\t{CHR1[99]}\tN\t.\t.\t.",
        "chr1\t4000\tleft\tN\tN[chr1:6001[\t.\t.\tSVTYPE=BND;MATEID=right",
        "chr1\t6001\tright\tN\t]chr1:4000]N\t.\t.\tSVTYPE=BND;MATEID=left",
        f"1\t9990\tmulti\t{replaced}\t{replaced[:11]}{dna(300)},{replaced[:11]}{replaced[-10:]}\t.\t.\t.",
        "chr2\t900000\tbeyond\tN\t<DEL>\t.\t.\tEND=901000",
        "chr9\t500\telsewhere\tN\t<DEL>\t.\t.\tEND=900",
    ]
    genotyped(data, tmp_path, records)
    with pysam.VariantFile(tmp_path / "out.vcf.gz") as vcf:
        assert [(site.id, *site.filter, site.samples[0]["GT"]) for site in vcf] == [
            ("snv", "Unsupported", (None, None)),
            ("left", "PASS", (0, 1)),
            ("right", "PASS", (0, 1)),
            ("multi", "PASS", (0, 0)),
            ("multi", "PASS", (1, 1)),
            ("beyond", "NoReads", (None, None)),
            ("elsewhere", "NoReads", (None, None)),
        ]


def test_an_empty_catalogue_gives_an_empty_vcf(data, tmp_path):
    assert genotyped(data, tmp_path, []) == {}


def test_reads_that_contradict_differ_from_reads_that_cannot_say(data):
    def deletion(start, size):
        return {"chrom": "1", "start": start, "end": start + size, "type": "DEL", "size": size}

    rows = [deletion(4150, 1750), deletion(52_000, 1500), deletion(84_000, 200), deletion(37_000, 10_000)]
    supported, contradicted, unknown, by_depth = judged(data, rows).iter_rows(named=True)
    assert supported["log_odds"] > 10
    assert contradicted["log_odds"] < -5
    assert (unknown["log_odds"], unknown["genotype"], unknown["pl"]) == (0, None, None)
    assert (by_depth["alt_reads"], by_depth["copy_number"]) == (0, 1)
    assert by_depth["log_odds"] > 0


def test_a_translocation_is_genotyped_with_or_without_its_orientation(data):
    """With chr1 cut in two within the long deletion, that deletion joins two contigs."""
    cut = 42_000
    genome = {"a": CHR1[:cut].encode(), "b": CHR1[cut:].encode()}
    write_reference(Population(genome, [], {}), data / "cut.fa")
    header = pysam.AlignmentHeader.from_references(list(genome), [len(bases) for bases in genome.values()])
    with (
        pysam.AlignmentFile(data / "s.bam") as reads,
        pysam.AlignmentFile(data / "cut.bam", "wb", header=header) as out,
    ):
        for read in reads.fetch("chr1", 0, 2 * cut):
            read.reference_id, read.reference_start = divmod(read.reference_start, cut)
            read.next_reference_id, read.next_reference_start = divmod(read.next_reference_start % (2 * cut), cut)
            out.write(read)
    pysam.index(str(data / "cut.bam"))
    site = {"chrom": "a", "start": 36_000, "end": 36_000, "type": "TRA", "mate_chrom": "b", "mate_pos": 6001}
    rows = [site | {"strands": "+-"}, site, site | {"mate_pos": 14_000}]
    assert judged(data, rows, "cut.bam", "cut.fa")["genotype"].to_list() == ["0/1", "0/1", "0/0"]


def test_a_panel_gives_haplotypes_and_an_unphased_one_only_frequencies(data, tmp_path):
    records = [
        record("phased", SITES["fewer_units"], samples=["1|0", "1/1", ".|0"]),
        record("unphased", SITES["more_units"], samples=["0/1", "0/0", "./."]),
        record("stated", SITES["on_x"], info="AF=0.01", samples=["1", "0", "0|0"]),
    ]
    alleles = read_catalog(catalog(tmp_path / "panel.vcf", records, "abc"), Reference(data / "ref.fa")).alleles
    carriers = [packed and unpack_carriers(packed).tolist() for packed in alleles["carriers"]]
    assert carriers == [[1, 1, 0, 0, 1, 0], None, [1, 0, 0, 0, 0, 0]]
    assert alleles["frequency"].to_list() == pytest.approx([3.3 / 6, 1.3 / 5, 0.01])


@pytest.mark.parametrize(
    ("shift", "header"), [(7, ()), (0, [f"##contig=<ID=chr1,length={len(CHR1) + 900}>"])], ids=["bases", "length"]
)
def test_a_catalogue_of_another_build_is_refused(data, tmp_path, shift, header):
    fields = record("moved", SITES["hom_deletion"]).split("\t")
    fields[1] = str(int(fields[1]) + shift)
    sites = catalog(tmp_path / "sites.vcf", ["\t".join(fields)], header=header)
    with pytest.raises(InputError, match="different genome builds"):
        run_genotype(data / "s.bam", data / "ref.fa", sites, tmp_path / "out.vcf.gz")
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [(lambda bam: bam, "samtools index"), (lambda bam: bam[:50_000], "whole BAM"), (lambda _: b"text", "whole BAM")],
    ids=["unindexed", "truncated", "text"],
)
def test_unusable_alignments_get_one_message(data, tmp_path, spoil, message):
    (bam := tmp_path / "s.bam").write_bytes(spoil((data / "s.bam").read_bytes()))
    sites = catalog(tmp_path / "sites.vcf", [record("site", SITES["hom_deletion"])])
    arguments = "--fasta", data / "ref.fa", "--catalog", sites, "--out", tmp_path / "out.vcf.gz"
    assert message in refused("genotype", bam, *arguments)


@given(st.text("ACGT", max_size=80), st.text("ACGT", max_size=80), st.integers(1, 6))
def test_kmer_numbers_are_equal_only_for_equal_words(known, searched, k):
    index = KmerIndex(Kmers(known).hashes(k))
    numbers = {known[at : at + k]: number for at, number in enumerate(index.find(Kmers(known).hashes(k)))}
    assert len(set(numbers.values()) - {0}) == sum(number > 0 for number in numbers.values())
    expected = [numbers.get(searched[at : at + k], 0) for at in range(len(searched) - k + 1)]
    assert index.find(Kmers(searched).hashes(k)).tolist() == expected
