"""Blocks of bytes kept on disk for the length of a command."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from isal import isal_zlib

Block = tuple[int, int]  # Offset and length.


class Scratch:
    """One thread writes; any may read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, data: bytes) -> Block:
        block = self._file.tell(), self._file.write(isal_zlib.compress(data, 1))
        self._file.flush()
        return block

    def get(self, block: Block) -> bytes:
        offset, length = block
        return isal_zlib.decompress(os.pread(self._file.fileno(), length, offset))


@contextmanager
def scratch_in(folder: Path) -> Iterator[Scratch]:
    """The file has no name, so even a kill leaves nothing behind."""
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Scratch(file)
