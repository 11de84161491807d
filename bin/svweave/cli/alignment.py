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


def survey(fasta: Path, out: Out, exclude_bed: Path | None = None) -> None:
    """List a reference's gaps, ALT contigs and decoys, and print the ALT contigs' names."""
    from svweave.reads.exclusion import run_survey

    for name in run_survey(fasta, exclude_bed, out):
        print(name)


def exclusion(bam: Path, survey: Path, outdir: Out, skip_auto_exclusion: bool = False) -> None:
    """Add a sample's pile-ups to the reference's survey, and write the regions for callers to skip and to call."""
    from svweave.reads.exclusion import run_exclusion

    run_exclusion(bam, survey, outdir, automatic=not skip_auto_exclusion)


COMMANDS = (inspect, qc, survey, exclusion)
