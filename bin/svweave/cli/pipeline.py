"""Commands that the pipeline runs around the callers."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from svweave.core.errors import InputError

Out = Annotated[Path, typer.Option()]
Fasta = Annotated[Path, typer.Option()]
Sample = Annotated[str, typer.Option()]


def read_sheet(sheet: Path, out: Out) -> None:
    """Check the pipeline's sheet, and write its samples as JSON."""
    from svweave.io.pipeline_sheet import read_pipeline_sheet

    _write_json(read_pipeline_sheet(sheet), out)


def link_sheet(out: Out) -> None:
    """Write a sheet for the files input1, input2 and so on, whose sample, caller and source come as JSON on stdin."""
    import json

    from svweave.io import pipeline_sheet

    rows = json.load(sys.stdin)
    pipeline_sheet.link_sheet(rows, [Path(f"input{number + 1}") for number in range(len(rows))], out)


def check_calls(files: list[Path], sample: Sample, skip_failed: bool = False) -> None:
    """Refuse a caller's output that cannot be read, or with --skip-failed print its name."""
    from svweave.callsets.call_files import read_calls
    from svweave.callsets.records import read_records

    for path in files:
        try:
            read_calls([read_records(path, sample)])
        except InputError as error:
            if not skip_failed:
                raise InputError(f"{path.name.partition('.')[0]} failed on sample '{sample}'. {error}") from None
            print(path.name)


def sites(cohort: Path, fasta: Fasta, out: Out) -> None:
    """Write a cohort's sites for DELLY to genotype."""
    from svweave.cohort.read_genotypes import write_sites
    from svweave.io.reference import Reference

    write_sites(cohort, Reference(fasta), out)


def add_genotypes(cohort: Path, sheet: Annotated[Path, typer.Option()], out: Out) -> None:
    """Add DELLY's genotypes, which the sheet names for each sample with reads, to a cohort VCF."""
    from svweave.cohort.read_genotypes import write_genotyped
    from svweave.io import sheet as sheets

    write_genotyped(cohort, {files.name: files.callers["delly"] for files in sheets.read_sheet(sheet)}, out)


def _write_json(value: object, path: Path) -> None:
    import msgspec

    from svweave.io.output import staged

    with staged(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


COMMANDS = (read_sheet, link_sheet, check_calls, sites, add_genotypes)
