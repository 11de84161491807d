"""The filter that lets FASTQ files be split by lines."""

import subprocess

import pytest
from nextflow import PROJECT

READ = "@r\nACGT\n+\n@III\n"


@pytest.mark.parametrize(
    ("text", "reads"),
    [
        (READ * 3, 3),
        (READ * 3 + "\n\n", 3),
        ((READ * 3 + "\n").replace("\n", "\r\n"), 3),
        (READ.rstrip(), 1),
        (READ + "@trimmed\n\n+\n\n" + READ, 3),
        ("", None),
        (READ + "@r\nACGT\n", None),
        (READ + "@r\nACGT\n+\nI", None),
        (READ + "\n" + READ, None),
        ("@wrapped\nAC\nGT\n+\nII\nII\n" * 2, None),
        (">fasta\nACGT\n" * 2, None),
    ],
)
def test_only_whole_files_are_counted(tmp_path, text, reads):
    count = tmp_path / "count"
    copied = subprocess.check_output([PROJECT / "bin/check-fastq", "-v", f"count={count}"], input=text.encode())
    assert (int(count.read_text()) if count.exists() else None) == reads
    if reads:
        assert copied.decode().splitlines() == text.splitlines()[: 4 * reads]
