"""The text of a call file, whether it is plain, gzipped, BCF or a pipe.

htslib reads only BCF here: on callers' text it stops at harmless faults and silently changes END.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from svweave.core.errors import InputError
from svweave.io import compressed

MAX_SMALL_VARIANTS = 1_000_000
SURVEYED_BYTES = 1 << 16
SMALL_VARIANT = re.compile(
    rb"\n(?:[^\t\n]*\t){3}[ACGTNacgtn]{1,30}\t(?:[ACGTNacgtn*,]|<NON_REF>|<\*>){1,60}\t(?![^\n]*SVTYPE=)"
)
MIN_BCF_RECORD_BYTES = 32


def read_text(path: Path) -> bytes:
    with compressed.regular_file(path) as file:
        return compressed.join_within_limits(path, lambda: _without_many_small_variants(path, _chunks(path, file)))


def vcf_chunks(path: Path) -> Iterator[bytes]:
    """The text in pieces, which may end within a line. There is no limit on its size."""
    with compressed.regular_file(path) as file:
        yield from _chunks(path, file)


def _chunks(path: Path, file: Path) -> Iterator[bytes]:
    chunks = compressed.read_chunks(path, file)
    first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    if first.startswith(b"BCF"):
        yield from _bcf_as_text(path, file, len(first) + sum(map(len, chunks)))
    else:
        yield first
        yield from chunks


def _bcf_as_text(path: Path, file: Path, size_bytes: int) -> Iterator[bytes]:
    import pysam

    pysam.set_verbosity(0)
    try:
        if size_bytes > compressed.MAX_LINES * MIN_BCF_RECORD_BYTES:  # Counting records is far quicker than printing.
            with pysam.VariantFile(str(file), drop_samples=True) as bcf:
                compressed.check_line_count(path, sum(1 for _ in islice(bcf, compressed.MAX_LINES + 1)))
        with pysam.VariantFile(str(file)) as bcf:
            text = bytearray(str(bcf.header).encode())
            for record in bcf:
                text += str(record).encode()
                if len(text) >= compressed.CHUNK_BYTES:
                    yield bytes(text)
                    text.clear()
            yield bytes(text)
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: the BCF is truncated or damaged ({error}). Copy or make it again.") from None


def _without_many_small_variants(path: Path, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Refuse a genome's SNVs before they fill memory. They are estimated from the end of each full chunk."""
    estimate = 0
    for chunk in chunks:
        if len(chunk) > compressed.CHUNK_BYTES // 2:
            estimate += len(SMALL_VARIANT.findall(chunk[-SURVEYED_BYTES:])) * len(chunk) // SURVEYED_BYTES
        if estimate > MAX_SMALL_VARIANTS:
            raise InputError(
                f"{path}: over the limit of about {MAX_SMALL_VARIANTS:,} SNVs and small indels. Give the file of "
                "structural variants, or take them out with `bcftools view -i 'abs(ILEN)>=50 || ALT~\"<\"'`."
            )
        yield chunk
