"""Write bgzip's blocks with libdeflate. pysam's wheels have only zlib, which costs a large `cohort` 10% more CPU."""

import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import deflate

from svweave.io.compressed import BGZF_END

BLOCK_BYTES = 0xFF00  # Of text, so that a block fits in 64 KiB even if it does not compress.
MIN_TASK_BYTES = 16 * BLOCK_BYTES
LEVEL = 4  # Within 5% of bgzip's size.


@contextmanager
def bgzf_writer(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that takes text. Another thread compresses it while the caller prepares more."""
    pending: list[bytes] = []
    size, compressing = 0, None

    def write(text: bytes, last: bool = False) -> None:
        nonlocal size, compressing
        pending.append(text)
        if (size := size + len(text)) >= MIN_TASK_BYTES or last:
            file.write(compressing.result() if compressing else b"")
            compressing, size = compressor.submit(_blocks, b"".join(pending)), 0
            pending.clear()

    with path.open("wb") as file, ThreadPoolExecutor(1) as compressor:
        yield write
        write(b"", last=True)
        assert compressing
        file.write(compressing.result() + BGZF_END)


def _blocks(text: bytes) -> bytes:
    view = memoryview(text)
    return b"".join(_block(view[start : start + BLOCK_BYTES]) for start in range(0, len(text), BLOCK_BYTES))


def _block(text: memoryview) -> bytes:
    """A gzip member, under a header that gives its size."""
    body = deflate.gzip_compress(text, LEVEL)[10:]
    return BGZF_END[:16] + struct.pack("<H", len(body) + 17) + body
