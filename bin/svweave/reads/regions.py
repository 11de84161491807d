"""The reads and reference bases of a region, as arrays."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pysam
from numpy.typing import NDArray

from svweave.core.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]

IGNORED_FLAGS = pysam.FSECONDARY | pysam.FQCFAIL | pysam.FDUP | pysam.FSUPPLEMENTARY
MIN_MAPPING_QUALITY = 10
# A region with more reads than this for each base (1,500x of 150 bp reads) is a collapsed repeat, and is left unread.
MAX_READS_PER_BP = 10
# Neighbouring sites share inflated blocks, and no MD tag is needed. pysam wants bytes, whatever its stubs say.
READ_OPTIONS: list[Any] = [b"cache_size=8000000", b"decode_md=0"]


class Reads:
    """Primary alignments, with the unmapped mates that are placed beside them. Positions are 0-based."""

    def __init__(self, segments: list[pysam.AlignedSegment]) -> None:
        self.segments = segments
        values = [
            value
            for read in segments
            for value in (
                read.flag,
                read.reference_start,
                read.reference_length or 0,
                read.query_length,
                read.query_alignment_start,
                read.query_alignment_end,
                read.mapping_quality,
                read.next_reference_id,
                read.next_reference_start,
                read.template_length,
            )
        ]
        columns = np.array(values, np.int64).reshape(-1, 10).T
        flag, self.start, span, self.length, self.left_clip, aligned_end = columns[:6]
        quality, self.mate_contig, self.mate_start, self.template_length = columns[6:]
        self.end, self.right_clip = self.start + span, self.length - aligned_end
        self.middle = (self.start - self.left_clip + self.end + self.right_clip) // 2
        self.net_deleted = span - (aligned_end - self.left_clip)
        self.mapped: Flags = flag & pysam.FUNMAP == 0
        self.confident: Flags = self.mapped & (quality >= MIN_MAPPING_QUALITY)
        self.reverse: Flags = flag & pysam.FREVERSE > 0
        self.paired: Flags = flag & pysam.FPAIRED > 0
        self.mate_mapped: Flags = self.paired & (flag & pysam.FMUNMAP == 0)
        self.mate_reverse: Flags = flag & pysam.FMREVERSE > 0

    def __len__(self) -> int:
        return len(self.segments)

    def mates(self) -> Ints:
        """The index of each read's mate, or -1 if that is not among them."""
        first_seen: dict[str | None, int] = {}
        firsts = np.array(
            [first_seen.setdefault(read.query_name, index) for index, read in enumerate(self.segments)], int
        )
        seconds = np.flatnonzero(firsts != np.arange(len(self)))
        mates = np.full(len(self), -1)
        mates[seconds], mates[firsts[seconds]] = firsts[seconds], seconds
        return mates

    def count(self, start: int, end: int) -> int:
        """Of mapped reads whose middle is in the interval."""
        return int(np.count_nonzero(self.mapped & (self.middle >= start) & (self.middle < end)))


@dataclass(frozen=True)
class ReadFiles:
    """Where a worker process finds a sample. The FASTA has its index beside it."""

    alignments: Path
    fasta: str

    @contextmanager
    def open(self) -> Iterator["Regions"]:
        pysam.set_verbosity(0)
        try:
            file = pysam.AlignmentFile(str(self.alignments), reference_filename=self.fasta, format_options=READ_OPTIONS)
        except (OSError, ValueError) as error:
            raise self._unreadable(error) from None
        try:
            with file, pysam.FastaFile(self.fasta) as fasta:
                yield Regions(file, fasta)
        except OSError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        return InputError(
            f"{self.alignments}: cannot be read ({error}). Check that it is a whole BAM, or a whole CRAM made against "
            "this --fasta, and that its index is current."
        )


class Regions:
    def __init__(self, file: pysam.AlignmentFile, fasta: pysam.FastaFile) -> None:
        self.file, self.fasta = file, fasta
        self._recent: deque[tuple[str, int, int, Reads]] = deque(maxlen=4)

    def reads_covering(self, chrom: str, start: int, end: int) -> Reads:
        """As `reads`, but perhaps of a wider region that was just read. Each fetch inflates up to 16 kb of the file."""
        for known, low, high, reads in self._recent:
            if known == chrom and low <= start and end <= high:
                return reads
        return self.reads(chrom, start, end)

    def reads(self, chrom: str, start: int, end: int) -> Reads:
        start, segments = max(start, 0), []
        limit = MAX_READS_PER_BP * (end - start)
        for read in self.file.fetch(chrom, start, end) if start < end else ():
            if not read.flag & IGNORED_FLAGS:
                segments.append(read)
                if len(segments) > limit:
                    return Reads([])
        self._recent.append((chrom, start, end, Reads(segments)))
        return self._recent[-1][-1]

    def bases(self, chrom: str, start: int, end: int) -> str:
        """In upper case, padded with N beyond the contig's ends."""
        inside = self.fasta.fetch(chrom, max(start, 0), max(end, 0)).upper() if start < end else ""
        return ("N" * (min(end, 0) - start) + inside).ljust(end - start, "N")
