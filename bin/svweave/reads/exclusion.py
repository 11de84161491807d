"""Regions for callers to skip. Callers silently ignore a contig name that differs from the reference's."""

from pathlib import Path

from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import merge_intervals
from svweave.io.bed import read_bed
from svweave.io.output import staged
from svweave.io.reference import Reference


def write_exclusion(bed: Path, reference: Reference, path: Path) -> None:
    regions = respell(read_bed(bed), reference.contigs).partition_by("chrom", as_dict=True)
    lines = []
    for contig, length in reference.contigs.items():
        if (table := regions.get((contig,))) is not None:
            starts, ends = merge_intervals(*(table[side].clip(0, length).to_numpy() for side in ("start", "end")))
            lines += [f"{contig}\t{start}\t{end}\n" for start, end in zip(starts, ends, strict=True) if start < end]
    if not lines:
        raise InputError("--exclude_bed has no region on the reference. Give one for this genome, or leave it out.")
    with staged(path) as partial:
        partial.write_text("".join(lines))
