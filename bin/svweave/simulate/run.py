"""The entry function of `simulate`."""

from pathlib import Path

from svweave.simulate.calls import write_calls
from svweave.simulate.reads import write_reads


def run_simulate(kind: str, outdir: Path) -> None:
    {"calls": write_calls, "reads": write_reads}[kind](outdir)
