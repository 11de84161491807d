"""The entry function of `simulate`."""

from collections.abc import Callable
from pathlib import Path

from svweave.simulate.calls import write_calls
from svweave.simulate.reads import write_reads

WRITERS: dict[str, Callable[[Path], object]] = {"calls": write_calls, "reads": write_reads}


def run_simulate(kind: str, outdir: Path) -> None:
    """Generate `calls` or `reads`, with a reference, truth sets and a sample sheet."""
    WRITERS[kind](outdir)
