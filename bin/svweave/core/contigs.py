"""Contig names, which files spell in different ways."""

import re
from functools import cache

# In a VCF header, where Truvari needs a length and htslib sizes a BCF's index by the longest one.
# Truvari adds 1 to it, and silently reads no record if that passes 32 bits.
UNKNOWN_LENGTH = 2**31 - 2
CONTIG_NAME = re.compile(r"[0-9A-Za-z!$%&+./:;?@^_|~-][0-9A-Za-z!#$%&*+./:;=?@^_|~-]*")


@cache
def is_contig(name: str) -> bool:
    return CONTIG_NAME.fullmatch(name) is not None


@cache
def contig_key(name: str) -> str:
    """One spelling for `chr1` and `1`, and for `chrM` and `MT`."""
    key = name[3:] if name[:3].lower() == "chr" and len(name) > 3 else name
    return "MT" if key == "M" else key


def is_sex_chromosome(name: str) -> bool:
    return contig_key(name) in ("X", "Y")


@cache
def natural_order(name: str) -> list[str | int]:
    """A sort key that puts chr2 before chr10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,18})", name))]
