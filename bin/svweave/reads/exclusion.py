"""The regions that callers skip, and those that are left for them to call."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl
import pysam

from svweave.core.calls import REGION_COLUMNS
from svweave.core.contig_names import respell
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import merge_intervals
from svweave.io.bed import read_bed
from svweave.io.output import open_output, staged_folder
from svweave.io.reference import Reference
from svweave.reads.pileups import depth_regions
from svweave.reads.reference_regions import ALT, DECOY, LISTED_COLUMNS, reference_regions

GIVEN = "exclude_bed"


def run_survey(fasta: Path, exclude_bed: Path | None, out: Path) -> list[str]:
    """List the reference's gaps, ALT contigs and decoys, and the user's regions. Returns the ALT contigs."""
    regions = reference_regions(fasta)
    if exclude_bed:
        regions = pl.concat([regions, _given_regions(exclude_bed, Reference(fasta))])
    with open_output(out) as file:
        regions.write_csv(file, separator="\t", quote_style="never")
    return regions.filter(reason=ALT)["chrom"].to_list()


def run_exclusion(bam: Path, survey: Path, outdir: Path, automatic: bool = True) -> pl.DataFrame:
    """Write one sample's listed.bed, with reasons; exclude.bed, the same merged; and include.bed, the rest."""
    listed = pl.read_csv(survey, separator="\t", schema=LISTED_COLUMNS, quote_char=None)
    with pysam.AlignmentFile(str(bam)) as file:
        lengths = dict(zip(file.references, file.lengths, strict=True))
        if automatic:
            whole = set(listed.filter(pl.col("reason").is_in([ALT, DECOY]))["chrom"])
            listed = pl.concat([listed, depth_regions(file, whole)])
        else:
            listed = listed.filter(reason=GIVEN)
    listed = listed.filter(pl.col("chrom").is_in(list(lengths)))
    listed = listed.sort(pl.col("chrom").cast(pl.Enum(list(lengths))), "start", "end", "reason")
    excluded, included = split_genome(listed, lengths)
    if included.is_empty():
        raise InputError(f"{bam.name}: every region is excluded. Check --exclude_bed, or give --skip_auto_exclusion.")
    with staged_folder(outdir) as folder:
        for name, table in {"listed": listed, "exclude": excluded, "include": included}.items():
            table.write_csv(folder / f"{name}.bed", separator="\t", include_header=False, quote_style="never")
    return listed


def split_genome(regions: pl.DataFrame, lengths: Mapping[str, int]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The union of the regions, and its complement, both in the contigs' order."""
    by_contig = regions.partition_by("chrom", as_dict=True)
    inside, outside = [], []
    for name, length in lengths.items():
        table = by_contig.get((name,), regions.clear())
        starts, ends = merge_intervals(table["start"].to_numpy(), table["end"].to_numpy())
        edges = [0, *np.column_stack([starts, ends]).ravel().tolist(), length]
        inside += [(name, *span) for span in zip(edges[1:-1:2], edges[2::2], strict=True)]
        outside += [(name, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    return pl.DataFrame(inside, REGION_COLUMNS, orient="row"), pl.DataFrame(outside, REGION_COLUMNS, orient="row")


def _given_regions(bed: Path, reference: Reference) -> pl.DataFrame:
    """With the reference's contig names, since callers silently ignore any other spelling."""
    length = pl.col("chrom").replace_strict(reference.contigs, default=0)
    regions = (
        respell(read_bed(bed), reference.contigs)
        .with_columns(pl.col("end").clip(upper_bound=length), reason=pl.lit(GIVEN))
        .filter(pl.col("start") < pl.col("end"))
    )
    if regions.is_empty():
        raise InputError("--exclude_bed has no region on the reference. Give one for this genome, or leave it out.")
    return regions
