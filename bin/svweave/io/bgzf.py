"""Write bgzip's blocks with ISA-L, which compresses four times as fast as the zlib in pysam's wheels."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from isal import isal_zlib

from svweave.io.compressed import BGZF_END

BLOCK_BYTES = 0xFF00  # Of text, so that a block fits in 64 KiB even if it does not compress.
# ISA-L's levels 1 and 2 give other bytes for about one file in a hundred from run to run, so checksums would differ.
# The fast level has a fixed code, under which unusual bytes grow.
FAST_LEVEL, TIGHT_LEVEL = 0, 3


@contextmanager
def bgzf_writer(path: Path) -> Iterator[Callable[[bytes], None]]:
    pending = b""

    def write(text: bytes) -> None:
        nonlocal pending
        for start in range(0, len(text), BLOCK_BYTES):
            piece = text[start : start + BLOCK_BYTES]
            if len(pending) + len(piece) > BLOCK_BYTES:
                file.write(_block(pending))
                pending = b""
            pending += piece

    with path.open("wb") as file:
        yield write
        file.write((_block(pending) if pending else b"") + BGZF_END)


def _block(text: bytes) -> bytes:
    """A gzip member, under a header that gives its size."""
    member = isal_zlib.compress(text, FAST_LEVEL, wbits=31)
    body = (member if len(member) <= BLOCK_BYTES else isal_zlib.compress(text, TIGHT_LEVEL, wbits=31))[10:]
    return BGZF_END[:16] + struct.pack("<H", len(body) + 17) + body
