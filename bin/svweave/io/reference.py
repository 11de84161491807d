"""The reference genome. Nothing is ever written beside the user's FASTA."""

import logging
import re
import shutil
import tempfile
from bisect import bisect
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pysam
from isal import igzip

from svweave.core.errors import InputError
from svweave.io.compressed import GZIP_ERRORS

MAX_TITLE_BYTES = 1 << 20
TITLE = re.compile(rb"\s*>[ \t]*(\S+)[^\n]*\n")


class Reference:
    """Safe to share between threads. A missing or stale index is rebuilt in a scratch folder."""

    def __init__(self, path: Path) -> None:
        self.path = self._fasta = path
        self._index, self._block_index = (Path(f"{path}.{suffix}") for suffix in ("fai", "gzi"))
        with path.open("rb") as handle:
            self._gzipped = handle.read(2) == b"\x1f\x8b"
        pysam.set_verbosity(0)
        try:
            if not self._index.exists() or (self._gzipped and not self._block_index.exists()):
                self._index_in_scratch()
            elif not self._index_fits():
                logging.getLogger(__name__).warning(
                    f"{self._index} does not fit its FASTA, and is not used. Remake it with `samtools faidx {path}`."
                )
                self._index_in_scratch()
            with self.open() as fasta:
                self.contigs: dict[str, int | None] = dict(zip(fasta.references, fasta.lengths, strict=True))
        except (pysam.SamtoolsError, ValueError, *GZIP_ERRORS):  # type: ignore[misc]
            raise InputError(
                f"{path}: cannot be indexed. Give a whole FASTA file with lines of equal length."
            ) from None

    def _index_fits(self) -> bool:
        """Whether each contig's title, first line and end are where the index says. File dates prove nothing."""
        end = 0
        try:
            blocks = self._blocks()
            for entry in self._index.read_bytes().splitlines():
                name, *numbers = entry.split(b"\t")
                length, offset, line_bases, line_bytes = map(int, numbers)
                if not 0 < offset - end < MAX_TITLE_BYTES:
                    return False
                text = self._read(blocks, end, offset - end + min(line_bytes, MAX_TITLE_BYTES))
                title, first_line = TITLE.fullmatch(text[: offset - end]), text[offset - end :].partition(b"\n")[0]
                if not title or title[1] != name or len(first_line.rstrip()) != min(line_bases, MAX_TITLE_BYTES):
                    return False
                lines, last = divmod(length - 1, line_bases) if length else (0, -1)
                end = offset + lines * line_bytes + last + 1
            return len(self._read(blocks, end - 1, MAX_TITLE_BYTES).rstrip()) == 1
        except (ValueError, ArithmeticError, OSError, *GZIP_ERRORS):  # type: ignore[misc]
            return False

    def _blocks(self) -> list[list[int]]:
        """Where each bgzip block starts, in the file and in the text."""
        return [[0, 0], *np.fromfile(self._block_index, "<u8")[1:].reshape(-1, 2).tolist()] if self._gzipped else []

    def _read(self, blocks: list[list[int]], offset: int, size: int) -> bytes:
        in_file, in_text = (
            blocks[bisect(blocks, offset, key=lambda block: block[1]) - 1] if blocks else (offset, offset)
        )
        with self.path.open("rb") as handle:
            handle.seek(in_file)
            return (igzip.open(handle) if blocks else handle).read(offset - in_text + size)[offset - in_text :]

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
