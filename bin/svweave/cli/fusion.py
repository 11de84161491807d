"""Commands that read callers' files and fuse them."""

import re
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from svweave.cli import options
from svweave.core.errors import InputError
from svweave.core.progress import progress, working

if TYPE_CHECKING:
    from svweave.core.calls import Sample


class Method(StrEnum):
    EVIDENCE = "evidence"
    FUSORSV = "fusorsv"


def normalize(
    calls: Annotated[Path, typer.Argument(metavar="CALLS", help="A caller's VCF, BCF or own table.")],
    out: Annotated[Path, typer.Option(metavar="OUT.vcf.gz")],
    caller: Annotated[str | None, typer.Option(metavar="NAME", help="Default: from the file's name.")] = None,
    sample: Annotated[str | None, typer.Option(metavar="NAME", help="The column to read, among several.")] = None,
    mask: options.Mask = None,
    fasta: options.Fasta = None,
) -> None:
    """Write one caller's file as sv-weave understands it."""
    from svweave.callsets.normalized import write_normalized
    from svweave.callsets.samples import Inputs, load_file
    from svweave.io.output import staged
    from svweave.io.vcf_writer import check_vcf_name

    check_vcf_name(out)
    inputs = Inputs.read(mask=mask, fasta=fasta)
    loaded = load_file(calls, inputs, caller, sample)
    with staged(out) as partial:
        write_normalized(partial, loaded, inputs.reference)
    _print_counts(loaded.sample.name, loaded.counts)


def fit(
    sheet: options.Sheet,
    out: Annotated[Path, typer.Option(metavar="MODEL")],
    method: Method = Method.EVIDENCE,
    known_sites: Annotated[bool, typer.Option("--known-sites", help="Keep the truth's sites in the model.")] = False,
    portable: Annotated[
        bool, typer.Option("--portable", help="Train for any subset of callers and for unseen ones; slower.")
    ] = False,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="SAMPLE=W", help="Count a sample W times (fusorsv). Repeatable.")
    ] = None,
    mask: options.Mask = None,
    confident: options.Confident = None,
    fasta: options.Fasta = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Learn whom to believe from the sheet's samples that have truth."""
    from svweave.core.workers import in_threads, worker_count

    workers = worker_count(threads)
    from svweave.callsets.samples import Inputs, load_sample
    from svweave.fusion import models
    from svweave.fusion.model_file import write_model
    from svweave.io.sheet import read_sheet, with_truth

    rows = read_sheet(sheet)
    training = with_truth(sheet, rows)
    inputs = Inputs.read(mask, confident, fasta)

    def samples() -> "Iterator[Sample]":
        loading = in_threads(lambda files: load_sample(files, inputs, models.fields_to_fit(method)), training, workers)
        for loaded in progress(loading, "Reading samples", len(training)):
            _print_counts(loaded.sample.name, loaded.counts)
            yield loaded.sample

    weights = dict(map(_parse_weight, weight or []))
    # FusorSV learns as it reads, one sample at a time. The evidence model trains once it has them all.
    loaded = list(samples()) if method == Method.EVIDENCE else samples()
    with working("Training"):
        model = models.fit(
            loaded, method, seed=seed, known_sites=known_sites, portable=portable, weights=weights, workers=workers
        )
    write_model(model, out)


def fuse(
    sheet: options.Sheet,
    outdir: Annotated[Path, typer.Option(metavar="DIR")],
    model: options.ModelFile = None,
    min_precision: Annotated[
        float | None, typer.Option(min=0, max=1, help="Move the cutoff to where training reached this precision.")
    ] = None,
    min_recall: Annotated[
        float | None, typer.Option(min=0, max=1, help="Move the cutoff to keep this share of the true candidates.")
    ] = None,
    mask: options.Mask = None,
    fasta: options.Fasta = None,
    threads: options.Threads = None,
) -> None:
    """Fuse each sample's callers into DIR/<sample>.vcf.gz."""
    from svweave.core.workers import in_threads, worker_count

    workers = worker_count(threads)
    from dataclasses import replace

    from svweave.callsets.samples import Inputs, load_sample
    from svweave.fusion import folder as fused
    from svweave.fusion import models
    from svweave.fusion.model_file import read_model_and_checksum
    from svweave.io.sheet import SampleFiles, read_sheet

    rows = read_sheet(sheet)
    inputs = Inputs.read(mask=mask, fasta=fasta)
    stored, checksum = read_model_and_checksum(model)
    identity = {"method": models.method_of(stored), "model": checksum}
    chosen = models.with_cutoffs(stored, min_precision, min_recall)
    with fused.replacing_run(outdir) as (folder, others):

        def fuse_one(files: SampleFiles) -> dict[str, Any]:
            loaded = load_sample(replace(files, truth=None), inputs, models.fields_to_fuse(chosen, files.callers))
            fusion = models.fuse(loaded.sample, chosen)
            about = identity | {"unknown_callers": models.unknown_callers(loaded.sample, chosen)}
            return fused.write_fused(folder, loaded, fusion, about, inputs.reference)

        # The largest first, so that no core is left to finish one alone.
        rows.sort(key=lambda files: -sum(path.stat().st_size for path in files.callers.values()))
        summaries = list(progress(in_threads(fuse_one, rows, workers), "Fusing samples", len(rows)))
    for summary in sorted(summaries, key=lambda summary: summary["sample"]):
        _print_counts(summary["sample"], summary["callers"])
        if unknown := ", ".join(summary["unknown_callers"]):
            print(f"{summary['sample']}: new to the model, and used as generic evidence: {unknown}", file=sys.stderr)
        accepted = ", ".join(f"{count:,} {kind}" for kind, count in summary["accepted"].items())
        print(f"{summary['sample']}: accepted {accepted}", file=sys.stderr)
    if others:
        print(f"Moved {len(others)} samples of an earlier run to {outdir / fused.SUPERSEDED}.", file=sys.stderr)


def _parse_weight(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    if not name or not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", number) or not float(number):
        raise InputError(f"--weight {text}: expected a sample and a number above 0, as in NA12878=2.")
    return name, float(number)


def _print_counts(sample: str, counts: dict[str, dict[str, Any]]) -> None:
    from svweave.callsets.samples import describe_drops

    for caller, count in counts.items():
        line = f"{sample} {caller}: read {count['read']:,}, kept {count['kept']:,}"
        if count["reference_genotype"]:
            line += f" ({count['reference_genotype']:,} genotyped 0/0, which count as not PASS)"
        if count["dropped"]:
            line += f", dropped {count['read'] - count['kept']:,} ({describe_drops(count)})"
        print(line, file=sys.stderr)


COMMANDS = (normalize, fit, fuse)
