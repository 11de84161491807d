"""The parts of a reference that are not plain chromosome: gaps, ALT contigs and decoys."""

import re
from pathlib import Path

import polars as pl
import pysam

from svweave.core.calls import REGION_COLUMNS

LISTED_COLUMNS = pl.Schema({**REGION_COLUMNS, "reason": pl.String()})
ALT, DECOY, GAP = "alt", "decoy", "gap"
# As UCSC, Ensembl and NCBI name and describe alternate haplotypes and patches. Each repeats part of a chromosome.
ALT_NAME = re.compile(r".*_(alt|fix|PATCH)|chr\d+_\w+_hap\d|HLA-.*|CHR_H[SG].*|HSCHR(?!UN|.*(UNLOCALIZED|RANDOM)).*")
ALT_DESCRIPTION = re.compile(r"rl:(alt-scaffold|fix-patch|novel-patch)|alternate locus|patch of type")
DECOY_NAME = re.compile(r".*_decoy|hs37d5|hs38d1|(chr)?EBV|NC_007605(\.1)?")
LONG_GAP = re.compile("N" * 500 + "N*")  # Spelled out, the prefix is searched for many times faster than N{500,}.


def alt_contigs(fasta: Path) -> set[str]:
    """Contigs that BWA's .alt file beside the FASTA lists, or whose name or description says that they are ALT."""
    listed = _listed_as_alt(fasta)
    with pysam.FastxFile(str(fasta), persist=False) as records:
        return {str(record.name) for record in records if record.name in listed or _looks_like_alt(record)}


def reference_regions(fasta: Path) -> pl.DataFrame:
    """Whole ALT and decoy contigs, and the gaps in the others, each with its `reason`."""
    listed = _listed_as_alt(fasta)
    rows = []
    with pysam.FastxFile(str(fasta), persist=False) as records:
        for record in records:
            name, bases = str(record.name), str(record.sequence)
            if name in listed or _looks_like_alt(record):
                rows.append((name, 0, len(bases), ALT))
            elif DECOY_NAME.fullmatch(name):
                rows.append((name, 0, len(bases), DECOY))
            else:
                rows += [(name, *gap.span(), GAP) for gap in LONG_GAP.finditer(bases.upper())]
    return pl.DataFrame(rows, LISTED_COLUMNS, orient="row")


def _looks_like_alt(record: pysam.FastxRecord) -> bool:
    return bool(ALT_NAME.fullmatch(str(record.name)) or ALT_DESCRIPTION.search(record.comment or ""))


def _listed_as_alt(fasta: Path) -> set[str]:
    """The file is SAM text, of which BWA reads only the first column."""
    paths = [path for suffix in ("alt", "64.alt") if (path := Path(f"{fasta}.{suffix}")).is_file()]
    return {line.partition("\t")[0] for path in paths for line in path.read_text(errors="replace").splitlines()}
