"""Move variants to another genome build, given a way to move single bases."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from svweave.core.calls import VARIANT_COLUMNS
from svweave.io.vcf_writer import MARGINS

# A contig and 0-based position, to every place that the base has in the new build: contig, position and strand.
MoveBase = Callable[[str, int], Sequence[tuple[str, int, str]]]
Variant = dict[str, Any]

MAX_SIZE_CHANGE = 0.1
FAILURES = {
    "Unmapped": "A breakpoint has no place in the new build",
    "Ambiguous": "A breakpoint has several places in the new build",
    "Split": "The breakpoints land on different contigs or strands, or out of order",
    "Resized": f"The size would change by more than {MAX_SIZE_CHANGE:.0%}",
    "SameContig": "Both sides of the translocation land on one contig",
    "NoPadding": "The variant would start a contig, where VCF has no base to put before it",
}
COMPLEMENT, OTHER_SIDE = str.maketrans("ACGT", "TGCA"), {"+": "-", "-": "+"}


class _Unliftable(Exception):
    """Carries a key of FAILURES."""


def lift(variants: pl.DataFrame, move: MoveBase) -> pl.DataFrame:
    """The variants on the new build, row for row. One that cannot move keeps its place and gains a `failure`."""
    rows, own = [], variants.select(*VARIANT_COLUMNS, *MARGINS)
    for variant in own.iter_rows(named=True):
        try:
            moved = {"INS": _insertion, "TRA": _translocation}.get(variant["type"], _interval)(variant, move)
            rows.append(variant | (moved if moved["start"] else {"failure": "NoPadding"}))
        except _Unliftable as failure:
            rows.append(variant | {"failure": str(failure)})
    return variants.with_columns(pl.DataFrame(rows, {**own.schema, "failure": pl.String()}))


def _only_place(move: MoveBase, contig: str, position: int) -> tuple[str, int, str]:
    if len(places := move(contig, position)) != 1:
        raise _Unliftable("Ambiguous" if places else "Unmapped")
    return places[0]


def _interval(variant: Variant, move: MoveBase) -> Variant:
    contig, first, strand = _only_place(move, variant["chrom"], variant["start"])
    last_contig, last, last_strand = _only_place(move, variant["chrom"], variant["end"] - 1)
    start, end = (first, last + 1) if strand == "+" else (last, first + 1)
    if (contig, strand) != (last_contig, last_strand) or end <= start:
        raise _Unliftable("Split")
    if abs(end - start - variant["size"]) > MAX_SIZE_CHANGE * variant["size"]:
        raise _Unliftable("Resized")
    margins = [variant[name] for name in (MARGINS if strand == "+" else reversed(MARGINS))]
    return {
        "chrom": contig,
        "start": start,
        "end": end,
        "size": end - start,
        **dict(zip(MARGINS, margins, strict=True)),
    }


def _insertion(variant: Variant, move: MoveBase) -> Variant:
    contig, before, strand = _only_place(move, variant["chrom"], variant["start"] - 1)
    if strand == "+":
        return {"chrom": contig, "start": before + 1, "end": before + 1}
    sequence = variant["sequence"] and variant["sequence"].translate(COMPLEMENT)[::-1]
    return {"chrom": contig, "start": before, "end": before, "sequence": sequence}


def _translocation(variant: Variant, move: MoveBase) -> Variant:
    contig, position, strand = _only_place(move, variant["chrom"], variant["start"] - 1)
    mate_contig, mate_position, mate_strand = _only_place(move, variant["mate_chrom"], variant["mate_pos"] - 1)
    if contig == mate_contig:
        raise _Unliftable("SameContig")
    sides = zip(variant["strands"] or "", (strand, mate_strand), strict=False)
    return {
        "chrom": contig,
        "start": position + 1,
        "end": position + 1,
        "mate_chrom": mate_contig,
        "mate_pos": mate_position + 1,
        "strands": "".join(side if turn == "+" else OTHER_SIDE[side] for side, turn in sides) or None,
    }
