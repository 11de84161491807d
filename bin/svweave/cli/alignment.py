"""Commands that the pipeline runs on alignments, before the callers."""

from pathlib import Path

from svweave.cli.pipeline import Fasta, Out, Sample, _write_json


def inspect(alignment: Path, sample: Sample, fasta: Fasta) -> None:
    """Refuse an unusable BAM or CRAM, or print the repairs that it needs."""
    from svweave.io.reference import Reference
    from svweave.reads.alignments import needed_repairs

    print(*needed_repairs(alignment, sample, Reference(fasta)))


def qc(bam: Path, sample: Sample, fasta: Fasta, out: Out, sex: str | None = None, repairs: str = "") -> None:
    """Measure an indexed BAM's depth, library and sex, and refuse one that the callers cannot use."""
    from svweave.io.reference import Reference
    from svweave.reads.alignments import sample_alignments
    from svweave.reads.qc import assess

    _write_json(assess(sample, sample_alignments(bam, sample, Reference(fasta)), sex, repairs.split()), out)


def exclusion(bed: Path, fasta: Fasta, out: Out) -> None:
    """Rewrite a BED file as callers need it: sorted, merged, and with the reference's contig names."""
    from svweave.io.reference import Reference
    from svweave.reads.exclusion import write_exclusion

    write_exclusion(bed, Reference(fasta), out)


COMMANDS = (inspect, qc, exclusion)
