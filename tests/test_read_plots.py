"""What the read plots take from alignments, on reads placed by hand."""

import numpy as np
import pysam
import pytest

from svweave.core.errors import InputError
from svweave.report.plots import run_plot
from svweave.report.read_evidence import Link, Locus, opened, read_panel

LENGTH = 400_000
HEADER = f"@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:{LENGTH}\n@SQ\tSN:chr2\tLN:{LENGTH}\n@RG\tID:a\tSM:$ana$\n"
# Flag, 1-based position, CIGAR, the mate's contig and position, and the supplementary alignment.
EVIDENCE = {
    ("deletion", False, 9_800, 12_200): (97, 9_801, "100M", "=", 12_101, None),
    ("duplication", False, 10_100, 11_900): (81, 10_101, "100M", "=", 11_801, None),
    ("inversion", False, 9_700, 11_800): (65, 9_701, "100M", "=", 11_701, None),
    ("other contig", False, 9_600, 9_600): (97, 9_601, "100M", "chr2", 500, None),
    ("deletion", True, 10_000, 12_000): (0, 9_941, "60M40S", "*", 0, "chr1,12001,+,60S40M,60,0;"),
    ("duplication", True, 10_000, 12_000): (0, 10_001, "40S60M", "*", 0, "chr1,11961,+,40M60S,60,0;"),
    ("inversion", True, 10_000, 12_000): (0, 9_941, "60M40S", "*", 0, "chr1,11961,-,40M60S,60,0;"),
    ("deletion", True, 10_550, 10_630): (0, 10_501, "50M80D50M", "*", 0, None),
    ("insertion or clip", True, 11_070, 11_070): (0, 11_001, "70M30S", "*", 0, None),
}


@pytest.fixture(scope="module")
def bam(tmp_path_factory):
    """Tenfold depth from 100,000 on, halved between 200,000 and 300,000."""
    folder = tmp_path_factory.mktemp("reads")
    starts = [start for start in range(100_000, LENGTH - 100, 10) if not (200_000 <= start < 300_000 and start % 20)]
    reads = [*EVIDENCE.values(), *((0, start + 1, "100M", "*", 0, None) for start in starts)]
    lines = [
        f"r{number}\t{flag}\tchr1\t{position}\t60\t{cigar}\t{contig}\t{mate}\t0\t{'A' * 100}\t*"
        + (f"\tSA:Z:{other}\n" if other else "\n")
        for number, (flag, position, cigar, contig, mate, other) in enumerate(reads)
    ]
    (folder / "a.sam").write_text(HEADER + "".join(lines))
    pysam.sort("-o", str(folder / "a.bam"), str(folder / "a.sam"))
    pysam.index(str(folder / "a.bam"))
    return folder / "a.bam"


def view_of(bam, *place):
    with opened(bam) as file:
        return read_panel(file, Locus("x", *place), "ana", "").views[0]


def test_pairs_and_split_reads_are_told_apart_by_kind(bam):
    assert set(view_of(bam, "1", 10_000, 12_000).links) == {Link(*link) for link in EVIDENCE}


def test_depth_is_that_of_a_count_at_each_base(bam):
    view = view_of(bam, "chr1", 10_000, 12_000)
    with pysam.AlignmentFile(bam) as file:
        counted = np.sum(file.count_coverage("chr1", view.start, view.end, quality_threshold=0), axis=0)
    assert view.depth == pytest.approx(counted.reshape(len(view.depth), -1).mean(1), abs=0.051)


def test_a_long_variant_is_probed_along_its_length(bam):
    depth = view_of(bam, "chr1", 200_000, 300_000).depth
    assert depth == pytest.approx([10] * 50 + [5] * 100 + [10] * 50)


def test_a_cram_needs_no_reference(bam, tmp_path, monkeypatch):
    monkeypatch.setenv("REF_PATH", str(tmp_path / "none"))
    (fasta := tmp_path / "ref.fa").write_text("".join(f">chr{number}\n{'A' * LENGTH}\n" for number in (1, 2)))
    pysam.view("-C", "-T", str(fasta), "-o", str(cram := tmp_path / "a.cram"), str(bam), catch_stdout=False)
    pysam.index(str(cram))
    fasta.unlink()
    assert view_of(cram, "chr1", 10_000, 12_000) == view_of(bam, "chr1", 10_000, 12_000)


def test_a_region_is_drawn_under_the_name_of_its_sample(bam, tmp_path):
    run_plot("chr1:10,000-12,000", tmp_path / "plot.svg", bams=[bam])
    assert ">$ana$<" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("variant", "options", "message"),
    [
        ("DEL_1", {}, "is no variant"),
        ("chr9:5-900", {}, "on no contig"),
        ("chr1:5-900", {"samples": ["bo"]}, "'bo' has no BAM"),
        ("chr1:5-900", {"bams": []}, "no reads to draw"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why(bam, tmp_path, variant, options, message):
    with pytest.raises(InputError, match=message):
        run_plot(variant, tmp_path / "plot.png", **{"bams": [bam]} | options)
    assert not (tmp_path / "plot.png").exists()
