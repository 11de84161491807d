"""The cohort's jobs, from files to files."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from svweave.cohort import inputs, lifted, vcf
from svweave.cohort.liftover import lift
from svweave.cohort.merge import MergeSettings, merge_cohort
from svweave.cohort.reader import read_sites
from svweave.cohort.trace import Trace
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.io.guard import check_output
from svweave.io.output import open_output, staged
from svweave.io.reference import Reference
from svweave.io.scratch import scratch_in
from svweave.io.vcf_writer import check_vcf_name, indexed_vcf

logger = logging.getLogger(__name__)


def run_cohort(
    vcfs: Sequence[Path],
    out: Path,
    *,
    listing: Path | None = None,
    fasta: Path | None = None,
    missing: str = "reference",
    min_overlap: float = MergeSettings.min_overlap,
    max_distance: int = MergeSettings.max_distance_bp,
    part: str | None = None,
    trace: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Merge single-sample files, or folders that `fuse` wrote, into a cohort VCF. Return its sites."""
    check_vcf_name(out)
    own_part, settings = vcf.parse_part(part) if part else None, MergeSettings(min_overlap, max_distance)
    groups = inputs.in_batches(inputs.list_inputs(vcfs, listing))
    reference = Reference(fasta) if fasta else None
    with ExitStack() as stack:
        tracer = Trace(stack.enter_context(open_output(trace))) if trace else None
        partial = stack.enter_context(staged(out))
        batches = in_threads(lambda own: inputs.read_batch(own, reference, bool(trace)), groups, worker_count(threads))
        calls = inputs.CohortCalls(
            progress(tracer.with_dropped(batches) if tracer else batches, "Reading samples", len(groups)),
            stack.enter_context(scratch_in(partial.parent)),
            reference,
        )
        runs, sites = calls.runs(*own_part or (1, 1)), []
        write = stack.enter_context(indexed_vcf(partial, calls.last_position))
        write(vcf.cohort_header(calls, settings, missing, own_part))
        # One worker merges while this thread writes. More would each hold a contig in memory.
        merging = in_threads(lambda run: merge_cohort(calls.read(run), settings), runs, 1)
        for merged in progress(merging, "Merging contigs", len(runs)):
            for chunk in vcf.cohort_text(merged, calls, missing, reference):
                write(chunk)
            if tracer:
                tracer.add_carriers(merged, calls.samples)
            sites.append(merged.sites)
    inputs.log_counts(calls.samples)
    logger.info(f"Wrote {sum(map(len, sites)):,} sites of {len(calls.samples):,} samples to {out}.")
    return pl.concat(sites or [pl.DataFrame()])


def run_cohort_join(parts: Sequence[Path], out: Path) -> None:
    """Join the outputs of `cohort --part`, given in any order."""
    check_vcf_name(out)
    with staged(out) as partial:
        vcf.join_parts(parts, partial)


def run_liftover(cohort: Path, chain: Path, fasta: Path, out: Path) -> pl.DataFrame:
    """Move a VCF to the build of `fasta`. Return each record's `id` and new place, or its `failure`."""
    check_vcf_name(out)
    check_output(rest := out.with_name(out.name.removesuffix(".vcf.gz") + ".unlifted.vcf.gz"))
    reference, blocks = Reference(fasta), []
    with staged(out) as partial, scratch_in(partial.parent) as scratch:
        sites = read_sites(cohort, lambda genotypes: blocks.append(scratch.put(genotypes)))
        moved = lift(sites.table, lifted.read_chain(chain, sites.contigs, reference))
        lifted.write_lifted(partial, sites, moved, lambda record: scratch.get(blocks[record]), reference)
        lifted.write_unlifted(partial.with_name(rest.name), sites, moved, lambda record: scratch.get(blocks[record]))
    failures = Counter(moved["failure"].drop_nulls().sort())
    logger.info(f"Lifted {len(moved) - failures.total():,} of {len(moved):,} records.")
    if failures:
        logger.warning(f"{rest} has the others: {', '.join(f'{n:,} {why}' for why, n in failures.items())}.")
    return moved.select("id", "chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos", "failure")
