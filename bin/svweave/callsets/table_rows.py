"""One row of a table of calls, as the VCF record that it stands for."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(slots=True)
class Record:
    chrom: str
    pos: int
    alt: str
    info: str
    id: str = "."
    qual: str = "."
    filter: str = "PASS"
    genotype: str = "."
    copies: str | None = None
    sample: str = ""  # Where the table names one.

    def as_line(self, own: bool) -> str:
        """Another sample's row keeps its line, as a record of no variant."""
        values = ("GT", self.genotype) if self.copies is None else ("GT:CN", f"{self.genotype}:{self.copies}")
        alt, info = (self.alt, self.info) if own else ("<*>", ".")
        return "\t".join((self.chrom, str(self.pos), self.id, "N", alt, self.qual, self.filter, info, *values))


# From a line to its record, or None for a line of titles. A ValueError or LookupError means a malformed row.
Convert = Callable[[str], Record | None]


def breakend(strands: str, mate_chrom: str, mate_pos: int) -> str:
    """The ALT of a junction. `+` means that the bases up to the position are joined, and `-` those from it."""
    bracket = "]" if strands[1] == "+" else "["
    mate = f"{bracket}{mate_chrom}:{mate_pos}{bracket}"
    return f"N{mate}" if strands[0] == "+" else f"{mate}N"
