"""Check a BAM or CRAM file for faults, and sample its reads for QC."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pysam

from svweave.core.contig_names import aliases
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.reads.qc import AlignmentSample

LEADING_READS = 200_000
WINDOWS = 200
READS_PER_WINDOW = 250
PLAIN_TAG = re.compile(r"[\w.:+#-]+", re.ASCII)  # LUMPY's driver script splits read groups at spaces and commas.
READ_COLUMNS = ("counted", "duplicate", "proper", "length", "aligned", "compared", "mismatched", "insert", "quality")


def needed_repairs(path: Path, sample: str, reference: Reference) -> list[str]:
    """The repairs that the file needs before callers can use it, judged by its header and its first reads."""
    with _opened(path, sample, reference) as file:
        header, declared, is_bam = file.header.to_dict(), set(file.references), file.is_bam
        reads = list(islice(file, LEADING_READS))
    if not reads:
        raise InputError(f"Sample '{sample}': the alignment file holds no reads. Make it again, or remove its row.")
    groups = header.get("RG", [])
    usable = {group["ID"] for group in groups if all(PLAIN_TAG.fullmatch(group.get(key, "")) for key in ("ID", "SM"))}
    positions = [(read.reference_id, read.reference_start) for read in reads if read.reference_id >= 0]
    splits = (part for read in reads if read.has_tag("SA") for part in str(read.get_tag("SA")).split(";") if part)
    faults = {
        "format": not is_bam,  # Several callers read only BAM.
        "read_groups": len(usable) < len(groups)
        or any(not read.has_tag("RG") or read.get_tag("RG") not in usable for read in reads),
        "split_reads": any(part.partition(",")[0] not in declared for part in splits),
        "order": header.get("HD", {}).get("SO") != "coordinate" or any(a > b for a, b in pairwise(positions)),
    }
    return [repair for repair, needed in faults.items() if needed]


def sample_alignments(path: Path, sample: str, reference: Reference) -> AlignmentSample:
    """Read counts from the index, and reads from windows spaced in proportion to each contig's count."""
    with _opened(path, sample, reference) as file, reference.open() as fasta:
        counts = [
            (row.contig, file.get_reference_length(row.contig), row.mapped) for row in file.get_index_statistics()
        ]
        total = sum(mapped for _, _, mapped in counts)
        rows = [
            _describe(read, fasta)
            for contig, length, mapped in counts
            if mapped
            for start in np.linspace(0, length, math.ceil(WINDOWS * mapped / total), endpoint=False)
            .astype(int)
            .tolist()
            for read in islice(file.fetch(contig, start), READS_PER_WINDOW)
            if not read.is_unmapped
        ]
        contigs = pl.DataFrame(counts, schema=["name", "length", "mapped"], orient="row")
        return AlignmentSample(contigs, file.unmapped, pl.DataFrame(rows, schema=READ_COLUMNS, orient="row"))


@contextmanager
def _opened(path: Path, sample: str, reference: Reference) -> Iterator[pysam.AlignmentFile]:
    try:
        with pysam.AlignmentFile(str(path), reference_filename=str(reference.path), check_sq=False) as file:
            _check_contigs(sample, dict(zip(file.references, file.lengths, strict=True)), reference)
            _check_one_sample(sample, file.header.to_dict().get("RG", []))
            yield file
    except (OSError, ValueError) as error:
        raise InputError(
            f"Sample '{sample}': the alignment file cannot be read ({error}). Check that it is a whole BAM, or a whole "
            "CRAM made against this --fasta."
        ) from None


def _check_contigs(sample: str, contigs: dict[str, int], reference: Reference) -> None:
    if not contigs:
        raise InputError(f"Sample '{sample}': the alignment file names no contig. If it is unaligned, use --realign.")
    for name, length in contigs.items():
        if name not in reference.contigs:
            other = aliases([name], reference.contigs).get(name)
            fault = f"is named {other} in the reference" if other else "is not in the reference"
        elif reference.contigs[name] != length:
            fault = f"is {length:,} bp long, but {reference.contigs[name]:,} bp in the reference"
        else:
            continue
        raise InputError(
            f"Sample '{sample}': the alignment's contig {name} {fault}. "
            "Give the FASTA that it was aligned to, or use --realign."
        )


def _check_one_sample(sample: str, groups: list[dict[str, str]]) -> None:
    if len(names := sorted({group["SM"] for group in groups if "SM" in group})) > 1:
        raise InputError(
            f"Sample '{sample}': the read groups name several samples ({', '.join(names[:5])}). "
            "Keep one with `samtools split`."
        )


def _describe(read: pysam.AlignedSegment, fasta: pysam.FastaFile) -> Sequence[int]:
    compared = mismatched = 0
    if (blocks := read.get_blocks()) and read.query_alignment_sequence:
        expected = fasta.fetch(read.reference_name, *blocks[0]).upper()
        pairs = [pair for pair in zip(expected, read.query_alignment_sequence, strict=False) if "N" not in pair]
        compared, mismatched = len(pairs), sum(base not in (wanted, "=") for wanted, base in pairs)
    counted = not (read.is_secondary or read.is_duplicate)
    lengths = read.infer_read_length() or 0, read.reference_length or 0, compared, mismatched
    return counted, read.is_duplicate, read.is_proper_pair, *lengths, read.template_length, read.mapping_quality
