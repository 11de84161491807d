"""Commands on samples as a cohort."""

import re
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from svweave.cli import options
from svweave.core.errors import InputError
from svweave.core.progress import progress

if TYPE_CHECKING:
    from svweave.cohort.inputs import SampleFile

CohortOut = Annotated[Path, typer.Option("--out", metavar="COHORT.vcf.gz")]


class Missing(StrEnum):
    REFERENCE = "reference"
    UNKNOWN = "unknown"


def cohort(
    out: CohortOut,
    vcfs: Annotated[
        list[Path] | None, typer.Argument(metavar="[VCF]...", help="One file a sample, or a folder that `fuse` wrote.")
    ] = None,
    listing: Annotated[Path | None, typer.Option("--list", metavar="FILE", help="More inputs, one a line.")] = None,
    fasta: options.Fasta = None,
    missing: Annotated[Missing, typer.Option(help="A sample with no call at a site: 0/0 or ./.")] = Missing.REFERENCE,
    min_overlap: Annotated[
        float, typer.Option(min=0.1, max=0.99, help="Reciprocal overlap with the site; for insertions, size ratio.")
    ] = 0.7,
    max_distance: Annotated[
        int, typer.Option(min=1, max=100_000, metavar="BP", help="From the site, for insertions and translocations.")
    ] = 200,
    part: Annotated[str | None, typer.Option(metavar="I/N", help="Write one share of the contigs.")] = None,
    trace: Annotated[Path | None, typer.Option(metavar="TRACE.tsv", help="List what became of each record.")] = None,
    threads: options.Threads = None,
) -> None:
    """Merge samples' PASS calls into one genotyped VCF."""
    from svweave.core.workers import in_threads, worker_count

    workers = worker_count(threads)
    from svweave.cohort import inputs as cohort_inputs
    from svweave.cohort import vcf as cohort_vcf
    from svweave.cohort.merge import MergeSettings, merge_cohort
    from svweave.cohort.trace import Trace
    from svweave.io import vcf_writer
    from svweave.io.output import staged
    from svweave.io.reference import Reference
    from svweave.io.scratch import scratch_in

    vcf_writer.check_vcf_name(out)
    share, settings = _parse_part(part) if part else None, MergeSettings(min_overlap, max_distance)
    paths = cohort_inputs.list_inputs(vcfs or [], listing)
    from svweave.io.guard import protect

    protect(paths)
    reference = Reference(fasta) if fasta else None
    with ExitStack() as stack:
        tracer = Trace(stack.enter_context(stack.enter_context(staged(trace)).open("wb"))) if trace else None
        partial = stack.enter_context(staged(out))
        groups = cohort_inputs.in_batches(paths)
        batches = in_threads(lambda group: cohort_inputs.read_batch(group, reference, bool(trace)), groups, workers)
        calls = cohort_inputs.CohortCalls(
            progress(tracer.with_dropped(batches) if tracer else batches, "Reading samples", len(groups)),
            stack.enter_context(scratch_in(partial.parent)),
            reference,
        )
        runs, sites = calls.runs(*share or (1, 1)), 0
        write = stack.enter_context(vcf_writer.indexed_vcf(partial, calls.last_position))
        write(cohort_vcf.cohort_header(calls, settings, missing, share))
        # One worker merges while this thread writes. More would each hold a contig in memory.
        merging = in_threads(lambda run: merge_cohort(calls.read(run), settings), runs, 1)
        for merged in progress(merging, "Merging contigs", len(runs)):
            for chunk in cohort_vcf.cohort_text(merged, calls, missing, reference):
                write(chunk)
            if tracer:
                tracer.add_carriers(merged, calls.samples)
            sites += len(merged.sites)
    _print_counts(calls.samples)
    print(f"Wrote {sites:,} sites of {len(calls.samples):,} samples to {out}.", file=sys.stderr)


def _parse_part(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--part {text}: give a part and the number of parts, from 1/N to N/N.")
    return int(found[1]), int(found[2])


def _print_counts(samples: Sequence["SampleFile"]) -> None:
    from svweave.cohort.inputs import describe_counts

    total: Counter[str | None] = Counter()
    for file in samples:
        total.update(file.counts)
        if file.counts and None not in file.counts:
            print(f"Warning: {file.path} has no call left ({describe_counts(file.counts)}).", file=sys.stderr)
    print(f"Records: {describe_counts(total)}.", file=sys.stderr)


def cohort_join(
    parts: Annotated[list[Path], typer.Argument(metavar="PART...", help="From `cohort --part`, in any order.")],
    out: CohortOut,
) -> None:
    """Join the parts of a cohort that was spread over tasks."""
    from svweave.cohort.vcf import join_parts
    from svweave.io.output import staged
    from svweave.io.vcf_writer import check_vcf_name

    check_vcf_name(out)
    with staged(out) as partial:
        join_parts(parts, partial)


def liftover(
    vcf: Annotated[Path, typer.Argument(metavar="COHORT.vcf.gz", help="From `cohort`, or one sample from `fuse`.")],
    chain: Annotated[Path, typer.Option(metavar="FILE", help="A UCSC chain from the VCF's build to the new one.")],
    fasta: Annotated[Path, typer.Option("--fasta", metavar="FASTA", help="The new reference.")],
    out: Annotated[Path, typer.Option(metavar="OUT.vcf.gz", help="What cannot move goes to OUT.unlifted.vcf.gz.")],
) -> None:
    """Move a cohort VCF to another genome build."""
    from svweave.cohort import lifted
    from svweave.cohort.liftover import lift
    from svweave.cohort.vcf import read_sites
    from svweave.io.output import staged
    from svweave.io.reference import Reference
    from svweave.io.scratch import scratch_in
    from svweave.io.vcf_writer import check_vcf_name

    check_vcf_name(out)
    rest = out.with_name(out.name.removesuffix(".vcf.gz") + ".unlifted.vcf.gz")
    from svweave.io.guard import check_output

    check_output(rest)
    reference, blocks = Reference(fasta), []
    with staged(out) as partial, scratch_in(partial.parent) as scratch:
        sites = read_sites(vcf, lambda genotypes: blocks.append(scratch.put(genotypes)))
        moved = lift(sites.table, lifted.read_chain(chain, sites.contigs, reference))
        lifted.write_lifted(partial, sites, moved, lambda record: scratch.get(blocks[record]), reference)
        lifted.write_unlifted(partial.with_name(rest.name), sites, moved, lambda record: scratch.get(blocks[record]))
    failures = Counter(moved["failure"].drop_nulls().sort())
    print(f"Lifted {len(moved) - failures.total():,} of {len(moved):,} records.", file=sys.stderr)
    if failures:
        print(f"{rest} has the others: {', '.join(f'{n:,} {why}' for why, n in failures.items())}.", file=sys.stderr)


def import_fusorsv(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Holds <sample>_S<id>.vcf files, or folders of them.")],
    out: Annotated[Path, typer.Option(metavar="SHEET.csv")],
) -> None:
    """Write a sample sheet for a FusorSV input folder."""
    from svweave.io.fusorsv_folder import folder_as_sheet
    from svweave.io.output import write_table

    rows, notes = folder_as_sheet(folder, out)
    from svweave.io.guard import protect

    protect(out.parent / path for path in rows["vcf"])
    write_table(rows, out, separator=",")
    print(*notes, f"Listed {len(rows):,} files of {rows['sample'].n_unique():,} samples.", sep="\n", file=sys.stderr)


COMMANDS = (cohort, cohort_join, liftover, import_fusorsv)
