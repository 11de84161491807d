"""What a read plot shows of one sample at one variant: depth, and the pairs and split reads that span a junction."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysam

from svweave.core.calls import MIN_SIZE_BP
from svweave.core.contig_names import aliases
from svweave.core.errors import InputError
from svweave.reads.regions import IGNORED_FLAGS, MAX_READS_PER_BP, MIN_MAPPING_QUALITY

BINS = 200
MIN_FLANK_BP = 1_000
# A longer view is read only near the breakpoints, and its depth is probed in each bin.
MAX_WHOLE_BP, PROBE_BP = 60_000, 200
MAX_LINKS = 60  # Of each kind.
MIN_CLIP_BP = 20
DISCORDANT_DEVIATIONS = 8  # Median absolute deviations of the insert size: about 5 standard deviations.
# Every field but the bases and their qualities, so that a CRAM needs no reference.
WITHOUT_BASES = [b"required_fields=0x9FF", b"decode_md=0"]

CONCORDANT, DELETION, DUPLICATION, INVERSION = "concordant", "deletion", "duplication", "inversion"
OTHER_CONTIG, INSERTION = "other contig", "insertion or clip"


@dataclass(frozen=True)
class Locus:
    id: str
    chrom: str
    start: int
    end: int
    type: str = ""
    mate_chrom: str | None = None
    mate_pos: int | None = None

    @property
    def sides(self) -> list[tuple[str, int, int]]:
        mate = [(self.mate_chrom, self.mate_pos, self.mate_pos)] if self.mate_chrom and self.mate_pos else []
        return [(self.chrom, self.start, self.end), *mate]


@dataclass(frozen=True)
class Link:
    kind: str
    split: bool  # Else a pair.
    start: int
    end: int  # Equal to `start` for a kind that has no other end on this contig.


@dataclass(frozen=True)
class View:
    start: int
    end: int
    depth: list[float]  # In equal bins, of reads with MIN_MAPPING_QUALITY.
    all_depth: list[float]
    links: list[Link]


@dataclass(frozen=True)
class Panel:
    locus: Locus
    sample: str
    role: str
    views: list[View]  # One for each of the locus's sides.


@contextmanager
def opened(bam: Path) -> Iterator[pysam.AlignmentFile]:
    pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(str(bam), format_options=WITHOUT_BASES) as file:  # type: ignore[arg-type]
            if not file.has_index():
                raise InputError(f"{bam}: no index is beside it. Sort it if need be, and run `samtools index`.")
            yield file
    except (OSError, ValueError) as error:
        raise InputError(f"{bam}: cannot be read ({error}). Give a whole BAM or CRAM, with a current index.") from None


def read_panel(file: pysam.AlignmentFile, locus: Locus, sample: str, role: str) -> Panel:
    names = aliases((chrom for chrom, _, _ in locus.sides), file.references)
    return Panel(locus, sample, role, [_view(file, names.get(chrom), *span) for chrom, *span in locus.sides])


def _view(file: pysam.AlignmentFile, chrom: str | None, start: int, end: int) -> View:
    flank = max((end - start) // 2, MIN_FLANK_BP)
    low, high = max(start - flank, 0), end + flank
    if chrom is None or start > file.get_reference_length(chrom):
        return View(low, high, [], [], [])
    high = min(high, file.get_reference_length(chrom))
    edges = np.linspace(low, high, BINS + 1)
    if high - low <= MAX_WHOLE_BP:
        reads = _fetch(file, chrom, low, high)
        depths = _depths(reads, edges)
    else:
        near = (_fetch(file, chrom, at - MIN_FLANK_BP, at + MIN_FLANK_BP) for at in (start, end))
        reads = [read for own in near for read in own]
        probes = ((edges[:-1] + edges[1:] - PROBE_BP) // 2).astype(int).tolist()
        depths = np.hstack([_depths(_fetch(file, chrom, at, at + PROBE_BP), np.r_[at, at + PROBE_BP]) for at in probes])
    confident, every = depths.round(1).tolist()
    return View(low, high, confident, every, _links([read for read in reads if _is_confident(read)]))


def _fetch(file: pysam.AlignmentFile, chrom: str, start: int, end: int) -> list[pysam.AlignedSegment]:
    """A collapsed repeat is read only in part."""
    reads = zip(file.fetch(chrom, max(start, 0), end), range(MAX_READS_PER_BP * (end - start)), strict=False)
    return [read for read, _ in reads if not read.flag & (IGNORED_FLAGS | pysam.FUNMAP)]


def _is_confident(read: pysam.AlignedSegment) -> bool:
    return read.mapping_quality >= MIN_MAPPING_QUALITY


def _depths(reads: list[pysam.AlignedSegment], edges: np.ndarray) -> np.ndarray:
    """Mean depth between the edges: a row for confident reads, and a row for all."""
    blocks = np.array([(*block, _is_confident(read)) for read in reads for block in read.get_blocks()]).reshape(-1, 3)

    def bases_before(positions: np.ndarray) -> np.ndarray:
        counts = np.searchsorted(positions := np.sort(positions), edges)
        return counts * edges - np.r_[0, positions.cumsum()][counts]

    rows = [bases_before(own[:, 0]) - bases_before(own[:, 1]) for own in (blocks[blocks[:, 2] > 0], blocks)]
    return np.diff(rows) / np.diff(edges)


def _links(reads: list[pysam.AlignedSegment]) -> list[Link]:
    inserts = np.array([abs(read.template_length) for read in reads if read.is_proper_pair] or [MIN_FLANK_BP])
    longest = np.median(inserts) + max(
        DISCORDANT_DEVIATIONS * np.median(abs(inserts - np.median(inserts))), MIN_SIZE_BP
    )
    pairs = {read.query_name: _pair(read, longest) for read in reversed(reads) if read.is_paired}
    kinds: dict[tuple[str, bool], list[Link]] = {}
    for link in (*pairs.values(), *(link for read in reads for link in _splits(read))):
        kinds.setdefault((link.kind, link.split), []).append(link)
    return [link for links in kinds.values() for link in links[:: -(-len(links) // MAX_LINKS)]]


def _pair(read: pysam.AlignedSegment, longest_bp: float) -> Link:
    here, mate, length = read.reference_start, read.next_reference_start, read.reference_length or 0
    if read.mate_is_unmapped or read.next_reference_id != read.reference_id:
        return Link(INSERTION if read.mate_is_unmapped else OTHER_CONTIG, False, here, here)
    start, end = min(here, mate), max(here, mate) + length
    if read.is_reverse == read.mate_is_reverse:
        return Link(INVERSION, False, start, end)
    if read.is_reverse == (here < mate) and abs(here - mate) > length:  # The reads face away from each other.
        return Link(DUPLICATION, False, start, end)
    return Link(DELETION if end - start > longest_bp else CONCORDANT, False, start, end)


def _splits(read: pysam.AlignedSegment) -> Iterator[Link]:
    """Gaps in the alignment, and the junction at its longer clip."""
    cigar, position = read.cigartuples or [(pysam.CMATCH, 0)], read.reference_start
    for operation, length in cigar:
        if length >= MIN_SIZE_BP and operation in (pysam.CDEL, pysam.CINS):
            deleted = operation == pysam.CDEL
            yield Link(DELETION if deleted else INSERTION, True, position, position + length * deleted)
        position += length * (operation in (pysam.CMATCH, pysam.CDEL, pysam.CREF_SKIP, pysam.CEQUAL, pysam.CDIFF))
    left, right = (length * (kind in (pysam.CSOFT_CLIP, pysam.CHARD_CLIP)) for kind, length in (cigar[0], cigar[-1]))
    if max(left, right) < MIN_CLIP_BP:
        return
    junction = position if right > left else read.reference_start
    other = re.match(r"([^;]+?),(\d+),([+-]),(\w+),", str(read.get_tag("SA")) if read.has_tag("SA") else "")
    if not other or other[1] != read.reference_name:
        yield Link(OTHER_CONTIG if other else INSERTION, True, junction, junction)
        return
    inverted = (other[3] == "-") != read.is_reverse
    span = sum(map(int, re.findall(r"(\d+)[MDN=X]", other[4])))
    far = int(other[2]) - 1 + span * ((right > left) == inverted)
    kind = INVERSION if inverted else DELETION if (far > junction) == (right > left) else DUPLICATION
    if abs(far - junction) < MIN_SIZE_BP and not inverted:  # The two parts meet, with inserted bases between them.
        kind, far = INSERTION, junction
    yield Link(kind, True, min(junction, far), max(junction, far))
