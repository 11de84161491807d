import gzip
import random

import pysam
import pytest

from svweave.io.bgzf import BLOCK_BYTES, bgzf_writer


@pytest.mark.parametrize("sizes", [[], [0], [1], [BLOCK_BYTES], [5, 3 * BLOCK_BYTES + 1, 0, 7], [900] * 200])
def test_gzip_and_htslib_read_back_bytes_that_do_not_compress(tmp_path, sizes):
    pieces, path = list(map(random.Random(0).randbytes, sizes)), tmp_path / "out.gz"
    with bgzf_writer(path) as write:
        for piece in pieces:
            write(piece)
    with pysam.BGZFile(str(path)) as file:
        assert file.read() == gzip.decompress(path.read_bytes()) == b"".join(pieces)


def test_short_lines_share_a_block(tmp_path):
    with bgzf_writer(tmp_path / "out.gz") as write:
        for _ in range(1000):
            write(b"a short line\n")
    assert (tmp_path / "out.gz").stat().st_size < 1000
