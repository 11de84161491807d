"""The cohort's jobs, from files to files."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from svweave.cohort import inputs, lifted, site_ids
from svweave.cohort.cells import merged_cells
from svweave.cohort.family_checks import families_path, write_family_checks
from svweave.cohort.genotypes import EvidenceStore, genotyped_cells, read_genotypes
from svweave.cohort.liftover import lift
from svweave.cohort.merge import Cohort, MergeSettings, merge_cohort
from svweave.cohort.parts import join_parts, parse_part, part_line
from svweave.cohort.pedigree import read_pedigree, some_of
from svweave.cohort.reader import Sites, read_cells, read_sites, record_blocks
from svweave.cohort.samples import OWN_LINES, Samples, Sex
from svweave.cohort.sex import log_sexes, with_inferred_sexes
from svweave.cohort.similar import PLACE
from svweave.cohort.store import CohortCalls
from svweave.cohort.trace import Trace
from svweave.cohort.vcf import COUNTED_KEYS, CohortWriter, as_records, without_keys
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import in_threads, worker_count
from svweave.io.bed import read_bed
from svweave.io.guard import check_output
from svweave.io.output import is_stream, open_output, staged
from svweave.io.reference import Reference
from svweave.io.scratch import scratch_in
from svweave.io.vcf_writer import check_vcf_name, indexed_vcf

BLOCK_CELLS = 500_000
ON_FEMALE_Y = "on Y in a female"
SUMMARY = ("id", *PLACE, "AC", "AN", "AF", "CARRIERS", "DENOVO")

logger = logging.getLogger(__name__)


def run_cohort(
    vcfs: Sequence[Path],
    out: Path,
    *,
    listing: Path | None = None,
    fasta: Path | None = None,
    ped: Path | None = None,
    sheet: Path | None = None,
    par: Path | None = None,
    previous: Path | None = None,
    missing: str = "reference",
    min_overlap: float = MergeSettings.min_overlap,
    max_distance: int = MergeSettings.max_distance_bp,
    part: str | None = None,
    trace: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Merge single-sample files, or folders that `fuse` wrote, into a cohort VCF. Return its sites."""
    _check_outputs(out)
    if missing not in ("reference", "unknown"):
        raise InputError(f"missing={missing!r}: give 'reference' or 'unknown'.")
    own_part, settings = parse_part(part) if part else None, MergeSettings(min_overlap, max_distance)
    pedigree, pars = read_pedigree(ped, sheet), read_bed(par) if par else None
    groups = inputs.in_batches(inputs.list_inputs(vcfs, listing))
    reference = Reference(fasta) if fasta else None
    with ExitStack() as stack:
        tracer = Trace(stack.enter_context(open_output(trace))) if trace else None
        partial = stack.enter_context(staged(out))
        batches = in_threads(lambda own: inputs.read_batch(own, reference, bool(trace)), groups, worker_count(threads))
        calls = CohortCalls(
            progress(tracer.with_dropped(batches) if tracer else batches, "Reading samples", len(groups)),
            stack.enter_context(scratch_in(partial.parent)),
            reference,
        )
        inputs.log_counts(calls.files)
        sexes = {file.name: Sex(file.sex.sex) for file in calls.files}
        samples = pedigree.applied_to(Samples(list(sexes), calls.contigs, sexes, pars=pars))
        log_sexes(samples := with_inferred_sexes(samples, calls.tally), samples.samples)
        runs = calls.runs(*own_part or (1, 1))
        if len(left_out := calls.deal(runs, samples)):
            logger.info(f"Left out {len(left_out):,} calls {ON_FEMALE_Y}.")
            if tracer:
                tracer.add_dropped(left_out, ON_FEMALE_Y, calls.files)
        if not previous and not part and site_ids.is_earlier_cohort(out, samples.samples):
            previous = out
        earlier = site_ids.read_named_sites(previous, calls.contigs) if previous else None
        writer = CohortWriter(samples, missing)

        def merge_run(number: int) -> tuple[Cohort, pl.DataFrame, pl.DataFrame]:
            merged = merge_cohort(calls.calls(number), settings)
            if earlier is not None:
                merged = replace(merged, sites=site_ids.with_earlier_ids(merged.sites, earlier, settings))
            cells = merged_cells(merged, calls.rejected(number))
            return merged, *writer.counted(*as_records(merged.sites, cells, runs[number], samples, reference))

        lines = [f"##cohortMerge=calls={calls.count} {min_overlap=} {max_distance=} missing={missing}"]
        write = stack.enter_context(indexed_vcf(partial, calls.last_position, worker_count(threads)))
        write(writer.header([*lines, part_line(*own_part, calls.last_position)] if own_part else lines))
        # One worker merges while this thread writes. More would each hold a contig in memory.
        merging, summaries = in_threads(merge_run, range(len(runs)), 1), []
        for run, (merged, records, cells) in zip(runs, progress(merging, "Merging contigs", len(runs)), strict=True):
            for chunk in writer.records(records, cells):
                write(chunk)
            if tracer:
                tracer.add_carriers(merged, run, calls.files)
            summaries.append(records.filter(pl.col("ID") == pl.col("id")).select(SUMMARY))
    return _finish(out, summaries, samples, check_families=not part)


def run_cohort_join(parts: Sequence[Path], out: Path) -> None:
    """Join the outputs of `cohort --part`, given in any order."""
    _check_outputs(out)
    with staged(out) as partial:
        join_parts(parts, partial)
    if not is_stream(out):
        write_family_checks(out)


def run_add_genotypes(
    cohort: Path,
    vcfs: Sequence[Path],
    out: Path,
    *,
    listing: Path | None = None,
    ped: Path | None = None,
    sheet: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Put the outputs of `genotype --catalog COHORT` into the cohort, with a new column for a new sample."""
    _check_outputs(out)
    pedigree, paths = read_pedigree(ped, sheet), inputs.list_inputs(vcfs, listing, _genotype_vcfs)
    sites = read_sites(cohort)
    header, table = sites.header, sites.table.with_columns(text=without_keys(pl.col("text"), COUNTED_KEYS))
    if not header.cohort_samples:
        raise InputError(f"{cohort}: not a cohort. Give the output of `sv-weave cohort` first, then the genotypes.")
    with staged(out) as partial, tempfile.TemporaryFile(dir=partial.parent) as scratch:
        store = EvidenceStore(scratch, table["type"])
        reading = in_threads(lambda path: read_genotypes(path, sites, cohort), paths, worker_count(threads))
        for genotypes in progress(reading, "Reading genotypes", len(paths)):
            store.add(genotypes)
        inputs.check_distinct(store.files)
        samples = pedigree.applied_to(store.with_new_samples(header))
        if added := samples.samples[len(header.samples) :]:
            logger.info(f"New to the cohort: {some_of(added)}.")
            log_sexes(samples, added)
        writer, summaries = CohortWriter(samples, with_reads=True), []
        with indexed_vcf(partial, sites.last_position, worker_count(threads)) as write:
            write(writer.header([line for line in header.meta if not line.startswith(OWN_LINES)]))
            for records, cells in progress(_genotyped_blocks(cohort, sites, table, store, writer), "Writing sites"):
                for chunk in writer.records(records, cells):
                    write(chunk)
                summaries.append(records.filter(pl.col("record") == pl.col("primary")).select(SUMMARY))
    return _finish(out, summaries, samples, check_families=True)


def _genotype_vcfs(folder: Path) -> list[Path]:
    if not (paths := [*folder.glob("[!.]*.vcf.gz"), *folder.glob("[!.]*.vcf")]):
        raise InputError(f"{folder}: holds no VCF. Give the outputs of `sv-weave genotype`.")
    return paths


def _genotyped_blocks(
    cohort: Path, sites: Sites, table: pl.DataFrame, store: EvidenceStore, writer: CohortWriter
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    names = {name: column for column, name in enumerate(writer.samples.samples)}
    columns = np.array([names[file.name] for file in store.files])

    def genotyped(block: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        cells = genotyped_cells(read_cells(cohort, sites.header, block), store, columns, len(names))
        return writer.counted(table[block["record"]], cells)

    rows = max(1, BLOCK_CELLS // len(names))
    return in_threads(genotyped, (own for block in record_blocks(cohort) for own in block.iter_slices(rows)), 1)


def _check_outputs(out: Path) -> None:
    check_vcf_name(out)
    check_output(families_path(out))


def _finish(out: Path, summaries: list[pl.DataFrame], samples: Samples, *, check_families: bool) -> pl.DataFrame:
    sites = pl.concat(summaries) if summaries else pl.DataFrame(schema=SUMMARY)
    logger.info(f"Wrote {len(sites):,} sites of {len(samples.samples):,} samples to {out}.")
    if check_families and not is_stream(out):
        write_family_checks(out)
    return sites.rename(str.lower)


def run_liftover(cohort: Path, chain: Path, fasta: Path, out: Path) -> pl.DataFrame:
    """Move a VCF to the build of `fasta`. Return each site's `id` and new place, or its `failure`."""
    check_vcf_name(out)
    check_output(rest := out.with_name(out.name.removesuffix(".vcf.gz") + ".unlifted.vcf.gz"))
    reference, sites = Reference(fasta), read_sites(cohort)
    firsts = inputs.with_margins(sites.table.filter(pl.col("record") == pl.col("primary")))
    moved = lift(firsts, lifted.read_chain(chain, sites.header.contigs, reference))
    with staged(out) as partial, scratch_in(partial.parent) as scratch:
        texts = (own.select(pl.format("{}\t{}\n", "format", "cells")).to_series() for own in record_blocks(cohort))
        blocks = [scratch.put(text.encode()) for own in texts for text in own]
        lifted.write_lifted(partial, sites, moved, lambda record: scratch.get(blocks[record]), reference)
        lifted.write_unlifted(partial.with_name(rest.name), sites, moved, lambda record: scratch.get(blocks[record]))
    failures = Counter(moved["failure"].drop_nulls().sort())
    logger.info(f"Lifted {len(moved) - failures.total():,} of {len(moved):,} sites.")
    if failures:
        logger.warning(f"{rest} has the others: {', '.join(f'{n:,} {why}' for why, n in failures.items())}.")
    return moved.select("id", *PLACE, "failure")
