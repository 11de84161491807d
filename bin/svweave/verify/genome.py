"""The reference as primer design sees it: bases with known SNPs hidden, and a BWA index to find where oligos bind."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np
import pybwa
import pysam

from svweave.core.calls import MIN_SIZE_BP
from svweave.core.contig_names import aliases
from svweave.core.errors import InputError
from svweave.io.reference import Reference
from svweave.reads.reference_regions import alt_contigs
from svweave.verify.oligos import Binding, Bindings

BWA_SUFFIXES = (".amb", ".ann", ".bwt", ".pac", ".sa")
MAX_MISMATCHES = 2
MAX_BINDINGS = 200  # An oligo with more lies in a repeat.
_BASES = bytes(base if base in b"ACGT" else ord("N") for base in bytes(range(256)).upper())

logger = logging.getLogger(__name__)


def find_bwa_index(given: Path | None, fasta: Path) -> Path | None:
    for prefix in (given or fasta, Path(f"{given or fasta}.64")):
        if all(Path(f"{prefix}{suffix}").is_file() for suffix in BWA_SUFFIXES):
            return prefix
    if given:
        raise InputError(f"{given}: no BWA index. Give the path that its {', '.join(BWA_SUFFIXES)} files share.")
    logger.info(f"{fasta} has no BWA index. Building one for this run, an hour for a human genome.")
    return None


class SnpFile:
    """The bases that a VCF's small variants touch. With an index, only the stretches that are asked for are read."""

    def __init__(self, path: Path, reference: Reference) -> None:
        self._path = path
        self._loaded: dict[str, np.ndarray] = {}
        with self._reading():
            self._file = pysam.VariantFile(str(path), drop_samples=True)
            if self._file.index is None:
                self._loaded = {name: np.unique(bases) for name, bases in self._touched(self._file).items()}
        own = set(map(str, self._file.index or self._loaded))
        self._names = aliases(reference.contigs, own)
        if own and not self._names:
            raise InputError(f"{path}: none of its contigs is in {reference.path}. Give SNPs for the same reference.")

    def positions(self, chrom: str, start: int, end: int) -> list[int]:
        if (name := self._names.get(chrom)) is None:
            return []
        if name in self._loaded:
            return self._loaded[name][slice(*self._loaded[name].searchsorted([start, end]))].tolist()
        with self._reading():
            return [base for base in self._touched(self._file.fetch(name, start, end))[name] if start <= base < end]

    @staticmethod
    def _touched(records: Iterable[pysam.VariantRecord]) -> dict[str, list[int]]:
        bases: dict[str, list[int]] = defaultdict(list)
        for record in records:
            if record.rlen <= MIN_SIZE_BP:
                bases[record.chrom].extend(range(record.start, record.stop))
        return bases

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, NotImplementedError) as error:
            raise InputError(
                f"{self._path}: cannot be read ({error}). Give a plain or bgzipped VCF, or a BCF."
            ) from None


class IndexedGenome:
    """Without `index_prefix`, an index is built in a scratch folder when the first oligo needs it."""

    def __init__(self, reference: Reference, index_prefix: Path | None, snps: SnpFile | None, threads: int) -> None:
        self.contigs = reference.contigs
        self._reference, self._fasta, self._index_prefix, self._snps = reference, reference.open(), index_prefix, snps
        self._options = pybwa.BwaAlnOptions(
            max_mismatches=MAX_MISMATCHES, max_gap_opens=0, find_all_hits=True, max_hits=MAX_BINDINGS, threads=threads
        )

    def template(self, chrom: str, start: int, end: int) -> str:
        bases = bytearray(self._fasta.fetch(chrom, start, end).encode().translate(_BASES))
        for position in self._snps.positions(chrom, start, start + len(bases)) if self._snps and bases else ():
            bases[position - start] = ord("N")
        return bases.decode()

    def bindings(self, sequences: Sequence[str], chrom: str | None = None) -> Bindings:
        """For oligos from a primary contig `chrom`, an ALT contig is a copy of one locus, and so no second place."""
        distinct = list(dict.fromkeys(sequences))
        alignments = self._aligner.align(distinct, self._options) if distinct else []
        ignored = set() if chrom in self._alt_contigs else self._alt_contigs
        found = ([one for one in _bindings(best) if one.chrom not in ignored] for best in alignments)
        return dict(zip(distinct, found, strict=True))

    @cached_property
    def _alt_contigs(self) -> set[str]:
        return alt_contigs(self._reference.path)

    @cached_property
    def _aligner(self) -> pybwa.BwaAln:
        pybwa.set_bwa_verbosity(pybwa.BwaVerbosity.QUIET)
        with tempfile.TemporaryDirectory() as scratch:
            prefix = Path(scratch) / "index"
            if self._index_prefix:
                self._link_index(self._index_prefix, prefix)
            else:
                pybwa.BwaIndex.index(self._reference.path.absolute(), prefix=prefix)
            return pybwa.BwaAln(prefix)

    def _link_index(self, given: Path, prefix: Path) -> None:
        """pybwa wants a sequence dictionary beside the index, which `bwa index` does not write."""
        lines = [line.split() for line in Path(f"{given}.ann").read_text(errors="replace").splitlines()]
        # After one line of totals, each contig has a line for its name and a line for its length.
        indexed = [(name[1:2], extent[1:2]) for name, extent in zip(lines[1::2], lines[2::2], strict=False)]
        if indexed != [([name], [str(length)]) for name, length in self.contigs.items()]:
            raise InputError(f"{given}: this BWA index is not of {self._reference.path}. Make one with `bwa index`.")
        for suffix in BWA_SUFFIXES:
            prefix.with_suffix(suffix).symlink_to(Path(f"{given}{suffix}").absolute())
        dictionary = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in self.contigs.items())
        prefix.with_suffix(".dict").write_text(dictionary)


def _bindings(best: pysam.AlignedSegment) -> list[Binding]:
    if best.is_unmapped or int(best.get_tag("HN")) > MAX_BINDINGS:
        return []
    return [
        Binding(str(best.reference_name), best.reference_start, best.is_forward, int(best.get_tag("NM"))),
        *(Binding(hit.refname, hit.start - 1, not hit.negative, hit.edits) for hit in pybwa.to_xa_hits(best)),
    ]
