"""FusorSV's layout of input: `<sample>_S<id>.vcf`, usually in a folder for each sample, where the id is the caller."""

import logging
import os
import re
from pathlib import Path

import polars as pl

from svweave.core.errors import InputError
from svweave.io.output import write_table
from svweave.io.sheet import COLUMNS, TRUTH, group_files

CALLER_IDS = {
    0: TRUTH,
    1: "metasv",
    4: "breakdancer",
    9: "cnmops",
    10: "cnvnator",
    11: "delly",
    14: "genomestrip",
    17: "hydra",
    18: "lumpy",
    35: "breakseq2",
    36: "pindel",
    38: "tigra",
    48: "manta",
}
FUSED_ID = -1  # FusorSV's own output, which is no evidence.
FILE_NAME = re.compile(r"(.+)_S(-?[0-9]{1,9})\.vcf(\.gz)?", re.IGNORECASE)

logger = logging.getLogger(__name__)


def run_import_fusorsv(folder: Path, out: Path) -> pl.DataFrame:
    """Write a sample sheet for a FusorSV input folder, and return its rows."""
    rows = []
    for path in sorted([*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]):
        found = FILE_NAME.fullmatch(path.name)
        if found and (number := int(found[2])) != FUSED_ID:
            if number not in CALLER_IDS:
                logger.warning(f"{path}: the id {number} is unknown, so its caller is named s{number}.")
            rows.append((found[1], CALLER_IDS.get(number, f"s{number}"), str(path)))
        elif path.name.lower().endswith((".vcf", ".vcf.gz")):
            why = "it is FusorSV's output" if found else "its name is not <sample>_S<id>.vcf"
            logger.warning(f"{path}: skipped, because {why}.")
    if not rows:
        raise InputError(f"{folder}: no <sample>_S<id>.vcf in it or its subfolders. Give FusorSV's input folder.")
    samples = group_files(((row[2], dict(zip(COLUMNS, row, strict=True))) for row in rows), Path())
    relative = [(*names, os.path.relpath(Path(file).resolve(), out.parent.resolve())) for *names, file in rows]
    write_table(sheet := pl.DataFrame(sorted(relative), COLUMNS, orient="row"), out, separator=",")
    logger.info(f"Listed {len(rows):,} files of {len(samples):,} samples.")
    return sheet
