"""The regions that callers skip: from the reference, from the user, and from a sample's depth."""

import numpy as np
import polars as pl
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from svweave.core.calls import REGION_COLUMNS
from svweave.core.errors import InputError
from svweave.reads.exclusion import run_exclusion, run_survey, split_genome
from svweave.reads.pileups import find_pileups
from svweave.reads.reference_regions import alt_contigs, reference_regions
from svweave.simulate.population import random_bases


def write_fasta(folder, contigs):
    path = folder / "ref.fa"
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in contigs.items()))
    return path


def write_bam(folder, lengths, stretches, flag=0):
    """100 bp reads at the depth of each (contig, start, end, depth)."""
    rng, path = np.random.default_rng(1), str(folder / "reads.bam")
    starts = sorted(
        (list(lengths).index(name), at)
        for name, start, end, depth in stretches
        for at in rng.integers(start, end - 100, int(depth * (end - start) / 100)).tolist()
    )
    bases = random_bases(rng, 100 * len(starts)).tobytes().decode()
    with pysam.AlignmentFile(path, "wb", reference_names=list(lengths), reference_lengths=[*lengths.values()]) as file:
        for number, (contig, at) in enumerate(starts):
            read = pysam.AlignedSegment()
            read.query_name, read.flag, read.reference_id, read.reference_start = "r", flag, contig, at
            read.cigarstring, read.query_sequence = "100M", bases[100 * number : 100 * number + 100]
            file.write(read)
    pysam.index(path)
    return folder / "reads.bam"


@pytest.mark.parametrize(
    ("title", "reason"),
    [
        ("chr6_GL000250v2_alt", "alt"),
        ("chr1_KN196472v1_fix", "alt"),
        ("chr6_cox_hap2", "alt"),
        ("HLA-A*01:01:01:02N\tHLA:HLA02169 3291 bp", "alt"),
        ("CHR_HSCHR6_MHC_COX_CTG1 dna:chromosome", "alt"),
        ("HG1012_PATCH", "alt"),
        ("NT_187515.1 Homo sapiens chromosome 1 genomic scaffold, GRCh38 alternate locus group ALT_REF_LOCI_1", "alt"),
        ("chrUn_JTFH01000001v1_decoy", "decoy"),
        ("hs37d5", "decoy"),
        ("chrEBV", "decoy"),
        ("chr1 AC:CM000663.2 rl:Chromosome", None),
        ("chr1_hap1", None),
        ("chr1_KI270706v1_random", None),
        ("HSCHR1_CTG1_UNLOCALIZED", None),
        ("scaffold_12", None),
    ],
)
def test_contigs_are_known_by_their_titles(tmp_path, title, reason):
    fasta = write_fasta(tmp_path, {title: "ACGT"})
    assert reference_regions(fasta)["reason"].to_list() == ([reason] if reason else [])
    assert alt_contigs(fasta) == ({title.split()[0]} if reason == "alt" else set())


@pytest.mark.parametrize("suffix", ["alt", "64.alt"])
def test_bwas_list_names_alt_contigs_of_any_name(tmp_path, suffix):
    fasta = write_fasta(tmp_path, {"1": "ACGT", "copy": "ACGT"})
    (tmp_path / f"ref.fa.{suffix}").write_text("@SQ\tSN:1\tLN:4\r\ncopy\t0\t1\t1\t255\t4M\r\nabsent\r\n")
    assert run_survey(fasta, None, tmp_path / "survey.tsv") == ["copy"]


def test_only_long_gaps_are_listed(tmp_path):
    fasta = write_fasta(tmp_path, {"1": "n" * 600 + "A" * 100 + "N" * 499 + "C" + "N" * 500})
    assert reference_regions(fasta).rows() == [("1", 0, 600, "gap"), ("1", 1200, 1700, "gap")]


@pytest.mark.parametrize("start", [0, 16_000, 70_000, 119_000])
def test_a_pileup_is_found_wherever_it_lies_and_variants_are_not(tmp_path, start):
    lengths = {"1": 120_000}
    amplification, expanded_repeat = ("1", 40_000, 45_000, 80), ("1", 90_000, 90_300, 600)
    bam = write_bam(
        tmp_path, lengths, [("1", 0, 120_000, 20), ("1", start, start + 1000, 800), amplification, expanded_repeat]
    )
    ((_, low, high),) = find_pileups(pysam.AlignmentFile(str(bam)), lengths)
    assert max(start - 1000, 0) <= low <= start
    assert start + 1000 <= high <= min(start + 2000, 120_000)


@pytest.mark.parametrize(("stretches", "flag"), [([("1", 0, 5000, 1000)], 0), ([("1", 0, 500, 1000)], pysam.FDUP)])
def test_even_depth_and_duplicates_are_no_pileup(tmp_path, stretches, flag):
    bam = write_bam(tmp_path, {"1": 5000}, stretches, flag)
    assert find_pileups(pysam.AlignmentFile(str(bam)), {"1": 5000}) == []


@pytest.fixture
def sample(tmp_path):
    lengths = {"chr1": 2_000_000, "empty": 30_000, "scaffold": 12_000, "sparse": 12_000, "tiny": 900, "x_alt": 800}
    contigs = {name: "A" * length for name, length in lengths.items()} | {"absent": "N" * 900}
    stretches = [("chr1", 0, 2_000_000, 0.5), ("scaffold", 0, 12_000, 0.5), ("sparse", 0, 12_000, 0.05)]
    return write_fasta(tmp_path, contigs), write_bam(tmp_path, lengths, stretches)


def test_every_skipped_region_is_listed_with_its_reason(tmp_path, sample):
    fasta, bam = sample
    (tmp_path / "given.bed").write_text("track x\r\n1\t1999000\t9000000\r\n1\t20\t50\r\n1\t10\t30\r\n9\t0\t5\r\n")
    run_survey(fasta, tmp_path / "given.bed", tmp_path / "survey.tsv")
    listed = run_exclusion(bam, tmp_path / "survey.tsv", tmp_path / "auto")
    assert dict(listed["chrom", "reason"].rows()) == {
        "chr1": "exclude_bed",
        "sparse": "low_depth",
        "tiny": "short",
        "x_alt": "alt",
    }
    assert (tmp_path / "auto/include.bed").read_text() == (
        "chr1\t0\t10\nchr1\t50\t1999000\nempty\t0\t30000\nscaffold\t0\t12000\n"
    )
    run_exclusion(bam, tmp_path / "survey.tsv", tmp_path / "given", automatic=False)
    assert (tmp_path / "given/exclude.bed").read_text() == "chr1\t10\t50\nchr1\t1999000\t2000000\n"


def test_regions_of_another_genome_are_refused(tmp_path, sample):
    (tmp_path / "given.bed").write_text("9\t0\t5\n")
    with pytest.raises(InputError, match="no region on the reference"):
        run_survey(sample[0], tmp_path / "given.bed", tmp_path / "survey.tsv")


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 19), st.integers(1, 8))))
def test_each_base_is_either_excluded_or_included(spans):
    def bases(table):
        return sorted((name, at) for name, start, end in table.rows() for at in range(start, end))

    regions = pl.DataFrame([(name, at, min(at + size, 20)) for name, at, size in spans], REGION_COLUMNS, orient="row")
    excluded, included = split_genome(regions, {"b": 20, "a": 20})
    assert bases(excluded) == sorted(set(bases(regions)))
    assert sorted(bases(excluded) + bases(included)) == [(name, at) for name in "ab" for at in range(20)]
