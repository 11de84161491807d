"""The bytes of a file that may be gzipped or a pipe, within stated limits."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib

from svweave.core.errors import InputError

MAX_LINE_BYTES = 64 << 20
MAX_FILE_BYTES = 4 << 30
MAX_LINES = 10_000_000
CHUNK_BYTES = 16 << 20
# A longer text is checked to its end before any of it is kept, so that refusing it takes little memory.
MAX_UNCHECKED_BYTES = 256 << 20
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
GZIP_ERRORS = (EOFError, igzip.BadGzipFile, isal_zlib.error)


def read_bytes(path: Path) -> bytes:
    with regular_file(path) as file:
        return join_within_limits(path, lambda: read_chunks(path, file))


@contextmanager
def regular_file(path: Path) -> Iterator[Path]:
    """`path`, or a copy if it is a pipe, which can be read only once."""
    if path.is_file():
        yield path
        return
    with path.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        while chunk := pipe.read(CHUNK_BYTES):
            copy.write(chunk)
            _check_size(path, copy.tell())
        copy.flush()
        yield Path(copy.name)


def read_chunks(path: Path, file: Path, chunk_bytes: int = CHUNK_BYTES) -> Iterator[bytes]:
    """The decompressed bytes of `file`, which is `regular_file(path)`, with no limit."""
    with file.open("rb") as handle:
        start = handle.peek(16)[:16]
        stream = igzip.open(handle) if start[:2] == BGZF_END[:2] else handle
        try:
            while chunk := stream.read(chunk_bytes):
                yield chunk
        except GZIP_ERRORS as error:  # type: ignore[misc]
            raise InputError(f"{path}: the file is truncated or damaged ({error}). Copy or make it again.") from None
        # bgzip writes whole blocks, so a writer that was killed leaves valid gzip without the closing block.
        if start[:2] + start[12:14] == b"\x1f\x8bBC" and not has_end_marker(handle):
            raise InputError(f"{path}: the file is truncated (no bgzip end marker). Copy or make it again.")


def has_end_marker(handle: BinaryIO) -> bool:
    handle.seek(max(handle.seek(0, 2) - len(BGZF_END), 0))
    return handle.read() == BGZF_END


def join_within_limits(path: Path, read: Callable[[], Iterable[bytes]]) -> bytes:
    """The text that `read` gives, in chunks of at least CHUNK_BYTES but for the last."""
    chunks = []
    size = lines = unbroken = 0
    for chunk in read():
        size += len(chunk)
        if size >= min(CHUNK_BYTES, MAX_LINES):  # Or else this is the whole file, too short to have too many.
            lines += chunk.count(b"\n")
        check_line_count(path, lines)
        _check_size(path, size)
        first_end = chunk.find(b"\n")
        unbroken += len(chunk) if first_end < 0 else first_end
        if unbroken > MAX_LINE_BYTES:
            raise InputError(
                f"{path}: a line is over the limit of {MAX_LINE_BYTES >> 20} MiB. Check the file's format."
            )
        if first_end >= 0:
            unbroken = len(chunk) - chunk.rfind(b"\n") - 1
        if size <= MAX_UNCHECKED_BYTES:
            chunks.append(chunk)
    return b"".join(chunks if size <= MAX_UNCHECKED_BYTES else read())


def check_line_count(path: Path, lines: int) -> None:
    if lines > MAX_LINES:
        raise InputError(f"{path}: over the limit of {MAX_LINES:,} lines. Keep only structural variants.")


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_FILE_BYTES >> 30} GiB of text. Keep only this sample's SVs.")
