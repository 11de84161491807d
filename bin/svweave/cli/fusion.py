"""Commands that read callers' files and fuse them."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from svweave.cli import options
from svweave.core.errors import InputError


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
    from svweave.callsets.run import run_normalize

    run_normalize(calls, out, caller=caller, sample=sample, mask=mask, fasta=fasta)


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
    """Train a fusion model from the samples that have a truth set."""
    from svweave.fusion.run import run_fit

    weights = dict(map(_parse_weight, weight or []))
    run_fit(
        sheet,
        out,
        method=method,
        known_sites=known_sites,
        portable=portable,
        weights=weights,
        mask=mask,
        confident=confident,
        fasta=fasta,
        seed=seed,
        threads=threads,
    )


def fuse(
    sheet: options.Sheet,
    outdir: Annotated[Path, typer.Option(metavar="DIR")],
    model: options.ModelFile = None,
    min_precision: Annotated[
        float | None, typer.Option(min=0, max=1, help="Set the threshold where training reached this precision.")
    ] = None,
    min_recall: Annotated[
        float | None, typer.Option(min=0, max=1, help="Set the threshold to keep this fraction of the true candidates.")
    ] = None,
    mask: options.Mask = None,
    fasta: options.Fasta = None,
    par: options.Par = None,
    all_candidates: Annotated[
        bool, typer.Option("--all-candidates", help="Also write the clearly rejected candidates to the VCF.")
    ] = False,
    threads: options.Threads = None,
) -> None:
    """Fuse each sample's callers into DIR/<sample>.vcf.gz. Samples already in DIR stay."""
    from svweave.fusion.run import run_fuse

    run_fuse(
        sheet,
        outdir,
        model=model,
        min_precision=min_precision,
        min_recall=min_recall,
        mask=mask,
        fasta=fasta,
        par=par,
        all_candidates=all_candidates,
        threads=threads,
    )


def trace(
    vcf: Annotated[Path, typer.Argument(metavar="VCF", help="A sample's VCF, in the folder that `fuse` wrote.")],
    out: Annotated[Path, typer.Option(metavar="TRACE.tsv")],
) -> None:
    """List what became of each record in a fused sample's input files."""
    from svweave.fusion.run import run_trace

    run_trace(vcf, out)


def _parse_weight(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    if not name or not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", number) or not float(number):
        raise InputError(f"--weight {text}: expected a sample and a number above 0, as in NA12878=2.")
    return name, float(number)


COMMANDS = (normalize, fit, fuse, trace)
