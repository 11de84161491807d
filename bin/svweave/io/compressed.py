"""The bytes of a file that may be gzipped, within stated limits."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from svweave.core.errors import InputError

MAX_LINE_BYTES = 64 << 20
MAX_FILE_BYTES = 4 << 30
MAX_LINES = 10_000_000
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as handle:
        start = handle.peek(16)[:16]
        stream = igzip.open(handle) if start[:2] == BGZF_END[:2] else handle
        try:
            data = b"".join(_chunks_within_limits(path, stream))
        except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise InputError(f"{path}: the file is truncated or damaged ({error}). Copy or make it again.") from None
        # bgzip writes whole blocks, so a writer that was killed leaves valid gzip without the closing block.
        if start[:2] + start[12:14] == b"\x1f\x8bBC" and handle.seekable() and not has_end_marker(handle):
            raise InputError(f"{path}: the file is truncated (no bgzip end marker). Copy or make it again.")
    return data


def has_end_marker(handle: BinaryIO) -> bool:
    handle.seek(max(handle.seek(0, 2) - len(BGZF_END), 0))
    return handle.read() == BGZF_END


def _chunks_within_limits(path: Path, stream: BinaryIO) -> Iterator[bytes]:
    size = lines = unbroken = 0
    # Pieces any larger would each take fresh pages from the system, which costs half as much as inflating them.
    chunk_bytes = MAX_LINE_BYTES // 4
    while chunk := stream.read(chunk_bytes):
        size += len(chunk)
        if size >= min(chunk_bytes, MAX_LINES):  # Or else this is the whole file, too short to have too many.
            lines += chunk.count(b"\n")
        if lines > MAX_LINES:
            raise InputError(f"{path}: over the limit of {MAX_LINES:,} lines. Keep only structural variants.")
        if size > MAX_FILE_BYTES:
            raise InputError(
                f"{path}: over the limit of {MAX_FILE_BYTES >> 30} GiB of text. Keep only this sample's SVs."
            )
        first_end = chunk.find(b"\n")
        unbroken += len(chunk) if first_end < 0 else first_end
        if unbroken > MAX_LINE_BYTES:
            raise InputError(
                f"{path}: a line is over the limit of {MAX_LINE_BYTES >> 20} MiB. Check the file's format."
            )
        if first_end >= 0:
            unbroken = len(chunk) - chunk.rfind(b"\n") - 1
        yield chunk
