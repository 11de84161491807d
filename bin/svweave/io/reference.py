"""The reference genome. Nothing is ever written beside the user's FASTA."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pysam
from isal import igzip, isal_zlib

from svweave.core.errors import InputError


class Reference:
    """Safe to share between threads. A missing index, or a copy of a plainly gzipped file, goes in a scratch folder."""

    def __init__(self, path: Path) -> None:
        self.path = self._fasta = path
        self._index, self._block_index = (Path(f"{path}.{suffix}") for suffix in ("fai", "gzi"))
        with path.open("rb") as handle:
            self._gzipped = handle.read(2) == b"\x1f\x8b"
        pysam.set_verbosity(0)
        try:
            if not self._index.exists() or (self._gzipped and not self._block_index.exists()):
                self._index_in_scratch()
            with self.open() as fasta:
                self.contigs: dict[str, int | None] = dict(zip(fasta.references, fasta.lengths, strict=True))
        except (pysam.SamtoolsError, igzip.BadGzipFile, isal_zlib.error, EOFError, ValueError):  # type: ignore[misc]
            raise InputError(
                f"{path}: cannot be indexed. Give a whole FASTA file with lines of equal length."
            ) from None

    def _index_in_scratch(self) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        copy = Path(self._scratch.name) / "reference.fa"
        if self._gzipped:
            with igzip.open(self.path) as packed, copy.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        else:
            copy.symlink_to(self.path.resolve())
        pysam.faidx(str(copy))
        self._fasta, self._index = copy, Path(f"{copy}.fai")

    def open(self) -> pysam.FastaFile:
        return pysam.FastaFile(str(self._fasta), str(self._index))

    def bases(self, places: Iterable[tuple[str, int]]) -> list[str]:
        """The base at each contig and VCF position; N where it is none of A, C, G and T."""
        with self.open() as fasta:
            found = (fasta.fetch(contig, position - 1, position).upper() for contig, position in places)
            return [base if base in ("A", "C", "G", "T") else "N" for base in found]
