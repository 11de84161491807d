"""The sample sheet of one pipeline task. Nextflow stages the files as input1, input2 and so on, in the samples' order.

Every such task starts with this step, so it imports no table library, which would triple its time.
"""

import csv
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import TypedDict

from svweave.io.tables import FORMULA_START


class TaskSample(TypedDict):
    name: str
    sex: str
    files: dict[str, str]  # The source of each caller's file.
    reads: list[str]  # The sources of the BAM and its index, if the task needs them.


def link_sheet(samples: Sequence[TaskSample], staged: Path, sheet: Path) -> None:
    """Write the sheet, with links to the files in the folder `staged`, so that messages use names a user knows."""
    files = (staged.absolute() / f"input{number}" for number in count(1))

    def link(*parts: str) -> str:
        path = sheet.parent.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(next(files))
        return "./" + "/".join(parts)

    rows = [["sample", "caller", "vcf", "bam", "sex"]]
    for sample in samples:
        name = sample["name"]
        cell = re.sub(f"^('*{FORMULA_START})", r"'\1", name)  # `read_rows` takes one such apostrophe off.
        for caller, source in sample["files"].items():
            rows.append([cell, caller, link(name, caller, PurePosixPath(source).name), "", sample["sex"]])
        if sample["reads"]:
            rows.append([cell, "", "", link(name, f"{name}.bam"), ""])
            link(name, f"{name}.bam.bai")  # htslib also reads a CSI index under this name.
    with sheet.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
