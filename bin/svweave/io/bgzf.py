"""Write bgzip's blocks with libdeflate. pysam's wheels have only zlib, which costs a large `cohort` 10% more CPU."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import deflate

from svweave.io.compressed import BGZF_END

BLOCK_BYTES = 0xFF00  # Of text, so that a block fits in 64 KiB even if it does not compress.
LEVEL = 4  # Within 5% of bgzip's size.


@contextmanager
def bgzf_writer(path: Path) -> Iterator[Callable[[bytes], None]]:
    pending = b""

    def write(text: bytes) -> None:
        nonlocal pending
        rest = memoryview(text)
        while len(pending) + len(rest) >= BLOCK_BYTES:
            room = BLOCK_BYTES - len(pending)
            file.write(_block(pending + rest[:room]))
            pending, rest = b"", rest[room:]
        pending += rest

    with path.open("wb") as file:
        yield write
        file.write((_block(pending) if pending else b"") + BGZF_END)


def _block(text: bytes) -> bytes:
    """A gzip member, under a header that gives its size."""
    body = deflate.gzip_compress(text, LEVEL)[10:]
    return BGZF_END[:16] + struct.pack("<H", len(body) + 17) + body
