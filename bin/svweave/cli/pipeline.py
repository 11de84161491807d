"""Commands that the pipeline runs around the callers."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from svweave import __version__
from svweave.core.errors import InputError

Out = Annotated[Path, typer.Option()]
Fasta = Annotated[Path, typer.Option()]
Sample = Annotated[str, typer.Option()]

REPORTED_LIBRARIES = ("lightgbm", "numpy", "polars", "primer3-py", "pybwa", "pysam", "scipy")


def read_sheet(sheet: Path, out: Out, ped: Path | None = None) -> None:
    """Check the pipeline's sheet and pedigree, and write the samples and the Python core's versions as JSON."""
    import platform
    from importlib.metadata import version

    from svweave.cohort.pedigree import read_pedigree
    from svweave.io.pipeline_sheet import read_pipeline_sheet

    samples, pedigree = read_pipeline_sheet(sheet), read_pedigree(ped, None)
    for sample in samples:
        if sample.sex:
            pedigree.add_sex(sample.name, sample.sex, f"{sheet}, line {sample.line}")
        elif sample.name in pedigree.sexes:
            sample.sex, _ = pedigree.sexes[sample.name]
    versions = {"sv-weave": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in REPORTED_LIBRARIES}
    _write_json({"samples": samples, "versions": versions}, out)


def link_sheet(out: Out) -> None:
    """Write a sheet for the files input1, input2 and so on, whose samples come as JSON on stdin."""
    import json

    from svweave.io import task_sheet

    task_sheet.link_sheet(json.load(sys.stdin), Path(), out)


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


def _write_json(value: object, path: Path) -> None:
    import msgspec

    from svweave.io.output import open_output

    with open_output(path) as handle:
        handle.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


COMMANDS = (read_sheet, link_sheet, check_calls)
