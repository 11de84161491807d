"""Judging and measuring alignments, on small BAM files with one fault each."""

import numpy as np
import pysam
import pytest

from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.reads.alignments import needed_repairs, sample_alignments
from svweave.reads.qc import assess
from svweave.simulate.population import random_bases

LENGTH = 20_000
GENOME = {
    name: random_bases(np.random.default_rng(seed), LENGTH).tobytes().decode()
    for seed, name in enumerate(["chr1", "chrX"])
}
GROUP = {"ID": "lane", "SM": "someone"}


def write_fasta(path, genome):
    path.write_text("".join(f">{name}\n{bases}\n" for name, bases in genome.items()))
    return Reference(path)


@pytest.fixture
def reference(tmp_path):
    return write_fasta(tmp_path / "ref.fa", GENOME)


def write_bam(folder, steps=(5, 5), groups=(GROUP,), tags="RG:Z:lane", flag=99, order=1, mode="wb"):
    """A 100 bp read every `step` bases of each contig."""
    path = folder / "reads"
    header = {"HD": {"VN": "1.6", "SO": "coordinate"}, "SQ": [{"SN": name, "LN": LENGTH} for name in GENOME]}
    lines = [
        f"r{at}\t{flag}\t{name}\t{at + 1}\t60\t100M\t=\t{at + 301}\t400\t{bases[at : at + 100]}\t*\t{tags}"
        for (name, bases), step in zip(GENOME.items(), steps, strict=False)
        for at in range(0, LENGTH - 400, step)
    ]
    with pysam.AlignmentFile(
        str(path), mode, header=header | {"RG": list(groups)}, reference_filename=str(folder / "ref.fa")
    ) as file:
        for line in lines[::order]:
            file.write(pysam.AlignedSegment.fromstring(line, file.header))
    return path


def measure(path, reference, sex=None):
    pysam.index(str(path))
    return assess("S", sample_alignments(path, "S", reference), sex, [])


@pytest.mark.parametrize(
    ("fault", "repairs"),
    [
        ({}, []),
        ({"mode": "wc"}, ["format"]),
        ({"order": -1}, ["order"]),
        ({"groups": [], "tags": "NM:i:0"}, ["read_groups"]),
        ({"tags": "NM:i:0"}, ["read_groups"]),
        ({"groups": [{"ID": "lane", "SM": "two words"}]}, ["read_groups"]),
        ({"tags": "RG:Z:lane\tSA:Z:chrX,1,+,100M,60,0;"}, []),
        ({"tags": "RG:Z:lane\tSA:Z:chrX,1,+,100M,60,0;decoy,1,+,100M,60,0;"}, ["split_reads"]),
    ],
)
def test_repairs(tmp_path, reference, fault, repairs):
    assert needed_repairs(write_bam(tmp_path, steps=(500,), **fault), "S", reference) == repairs


@pytest.mark.parametrize(
    ("fault", "genome", "message"),
    [
        ({"steps": ()}, GENOME, "holds no reads"),
        ({"groups": [GROUP, {"ID": "b", "SM": "another"}]}, GENOME, r"several samples \(another, someone\)"),
        ({}, {"1": GENOME["chr1"], "X": GENOME["chrX"]}, "chr1 is named 1 in the reference"),
        ({}, {"chr1": GENOME["chr1"]}, "chrX is not in the reference"),
        ({}, GENOME | {"chrX": "ACGT"}, "chrX is 20,000 bp long, but 4 bp"),
        ({"mode": "wc"}, GENOME | {"chr1": GENOME["chrX"]}, "CRAM made against this --fasta"),
    ],
)
def test_refusals(tmp_path, reference, fault, genome, message):
    path = write_bam(tmp_path, **({"steps": (500,)} | fault))
    reference.path.unlink()
    with pytest.raises(InputError, match=f"Sample 'S'.*{message}"):
        needed_repairs(path, "S", write_fasta(tmp_path / "other.fa", genome))


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_is_refused(tmp_path, reference, kept):
    path = write_bam(tmp_path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"Sample 'S'.*cannot be read"):
        needed_repairs(path, "S", reference)


def test_a_healthy_female(tmp_path, reference):
    qc = measure(write_bam(tmp_path), reference)
    assert (qc.depth, qc.read_length_bp, qc.insert_size_bp, qc.mapping_quality) == (19.6, 100, 400, 60)
    assert (qc.sex, qc.mismatch_rate, qc.warnings) == ("female", 0, [])


def test_a_shallow_male_who_was_listed_as_female(tmp_path, reference):
    qc = measure(write_bam(tmp_path, steps=(50, 100)), reference, sex="female")
    assert (qc.sex, qc.inferred_sex) == ("female", "male")
    assert [warning[:12] for warning in qc.warnings] == ["The depth is", "The sheet sa"]


def test_another_reference_with_the_same_contigs_is_refused(tmp_path, reference):
    other = write_fasta(tmp_path / "other.fa", GENOME | {"chr1": GENOME["chrX"]})
    with pytest.raises(InputError, match=r"differs from the reference at 3\d%"):
        measure(write_bam(tmp_path, steps=(500, 500)), other)


@pytest.mark.parametrize(("flag", "message"), [(0, "no properly paired reads"), (77, "no read on the reference")])
def test_reads_that_no_caller_can_use_are_refused(tmp_path, reference, flag, message):
    with pytest.raises(InputError, match=message):
        measure(write_bam(tmp_path, steps=(500,), flag=flag), reference)
