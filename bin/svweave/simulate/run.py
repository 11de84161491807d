"""The entry function of `simulate`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from svweave.core.errors import InputError
from svweave.io.output import make_folder
from svweave.simulate.calls import write_calls
from svweave.simulate.family import write_family
from svweave.simulate.reads import write_reads

WRITERS: dict[str, Callable[[Path], object]] = {"calls": write_calls, "reads": write_reads, "family": write_family}


def run_simulate(kind: str, outdir: Path) -> None:
    """Generate one of WRITERS, with a reference, truth sets and a sample sheet, in a new folder."""
    if kind not in WRITERS:
        raise InputError(f"There is no generated data of the kind '{kind}'. Choose one of {', '.join(WRITERS)}.")
    make_folder(outdir)
    if any(outdir.iterdir()):
        raise InputError(f"{outdir}: this folder has files, which generated ones might replace. Give an empty one.")
    with tempfile.TemporaryDirectory(dir=outdir, prefix=".partial-") as name:
        WRITERS[kind](Path(name))
        for path in Path(name).iterdir():
            path.rename(outdir / path.name)
