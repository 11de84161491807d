"""Usage: python -m simulation calls|reads FOLDER, with tests/ on PYTHONPATH."""

import sys
from pathlib import Path

from simulation.calls import write_calls
from simulation.reads import write_reads

kind, folder = sys.argv[1:]
{"calls": write_calls, "reads": write_reads}[kind](Path(folder))
