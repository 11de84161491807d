"""The entry function of `normalize`."""

from pathlib import Path

import polars as pl

from svweave.callsets.normalized import write_normalized
from svweave.callsets.samples import Inputs, load_file, log_counts
from svweave.io.output import staged
from svweave.io.vcf_writer import check_vcf_name


def run_normalize(
    calls: Path,
    out: Path,
    *,
    caller: str | None = None,
    sample: str | None = None,
    mask: Path | None = None,
    fasta: Path | None = None,
) -> pl.DataFrame:
    """Write one caller's file as a standard VCF, and return its calls."""
    check_vcf_name(out)
    inputs = Inputs.read(mask=mask, fasta=fasta)
    loaded = load_file(calls, inputs, caller, sample)
    with staged(out) as partial:
        write_normalized(partial, loaded, inputs.reference)
    log_counts(loaded.sample.name, loaded.counts)
    return loaded.sample.calls
