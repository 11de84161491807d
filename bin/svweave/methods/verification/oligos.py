"""Primers and probes from Primer3, and whether they are specific."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import primer3

MIN_PRIMER_BP = 18
MAX_PRODUCT_BP = 5_000  # Longer products are taken not to amplify.
DROPLET_PRODUCT_BP = (60, 100)
PROBE_TM_LEAD = (3, 10)  # In degrees C above both primers.
MAX_STRUCTURE_TM = 47  # Primer3's own limit for hairpins and dimers.
PRIMER_SPACING_BP = 12  # Only the best primer of each such stretch is tried, so that a repeat cannot hold them all.

_SETTINGS = {
    "PRIMER_MIN_SIZE": MIN_PRIMER_BP,
    "PRIMER_OPT_SIZE": 22,
    "PRIMER_MAX_SIZE": 27,
    "PRIMER_MIN_TM": 58.0,
    "PRIMER_OPT_TM": 60.0,
    "PRIMER_MAX_TM": 62.0,
    "PRIMER_MIN_GC": 30.0,
    "PRIMER_MAX_GC": 70.0,
    "PRIMER_MAX_POLY_X": 4,
    "PRIMER_MAX_NS_ACCEPTED": 0,
}
_PROBE_SETTINGS = {
    "PRIMER_PICK_INTERNAL_OLIGO": 1,
    "PRIMER_PRODUCT_SIZE_RANGE": [list(DROPLET_PRODUCT_BP)],
    "PRIMER_NUM_RETURN": 20,
    "PRIMER_MIN_THREE_PRIME_DISTANCE": 3,
    "PRIMER_INTERNAL_MIN_SIZE": MIN_PRIMER_BP,
    "PRIMER_INTERNAL_OPT_SIZE": 25,
    "PRIMER_INTERNAL_MAX_SIZE": 32,
    "PRIMER_INTERNAL_MIN_TM": _SETTINGS["PRIMER_MAX_TM"] + PROBE_TM_LEAD[0],
    "PRIMER_INTERNAL_OPT_TM": 67.0,
    "PRIMER_INTERNAL_MAX_TM": _SETTINGS["PRIMER_MIN_TM"] + PROBE_TM_LEAD[1],
    "PRIMER_INTERNAL_MUST_MATCH_FIVE_PRIME": "hnnnn",  # A 5' G quenches the dye.
    "PRIMER_INTERNAL_MAX_NS_ACCEPTED": 0,
    # Primer3's default buffer for probes is not its default for primers, but they share one tube.
    "PRIMER_INTERNAL_SALT_DIVALENT": 1.5,
    "PRIMER_INTERNAL_DNTP_CONC": 0.6,
}


@dataclass(frozen=True)
class Oligo:
    sequence: str
    start: int
    end: int
    forward: bool
    tm: float
    penalty: float


class Binding(NamedTuple):
    """Where an oligo may anneal in the reference."""

    chrom: str
    start: int
    forward: bool
    mismatches: int


# Every binding of each sequence; an empty list for one that has too many to list.
Bindings = Mapping[str, Sequence[Binding]]


def list_primers(template: str, offset: int, forward: bool) -> list[Oligo]:
    """Primers spread along a template that begins at `offset`, best first. None covers an N."""
    if len(template) < MIN_PRIMER_BP:
        return []
    side = "LEFT" if forward else "RIGHT"
    settings = {
        "PRIMER_TASK": "pick_primer_list",
        "PRIMER_PICK_LEFT_PRIMER": int(forward),
        "PRIMER_PICK_RIGHT_PRIMER": int(not forward),
        "PRIMER_PICK_INTERNAL_OLIGO": 0,
        "PRIMER_NUM_RETURN": 10 * len(template),
        "PRIMER_PRODUCT_SIZE_RANGE": [[27, 1_000]],
        "PRIMER_THERMODYNAMIC_OLIGO_ALIGNMENT": 0,  # Slow, so left to `can_pair`, for the few that get that far.
    }
    best: dict[int, Oligo] = {}
    for oligo in _oligos(_design(template, settings), side, offset):
        best.setdefault(oligo.start // PRIMER_SPACING_BP, oligo)
    return list(best.values())


def list_droplet_assays(template: str, offset: int) -> list[tuple[Oligo, ...]]:
    """Forward primer, reverse primer and probe, best first."""
    if len(template) < DROPLET_PRODUCT_BP[0]:
        return []
    found = _design(template, _PROBE_SETTINGS)
    return list(zip(*(_oligos(found, side, offset) for side in ("LEFT", "RIGHT", "INTERNAL")), strict=True))


def is_unique(oligo: Oligo, chrom: str, bindings: Bindings) -> bool:
    """No other place in the genome matches it with one mismatch or none."""
    close = [binding for binding in bindings[oligo.sequence] if binding.mismatches <= 1]
    return close == [Binding(chrom, oligo.start, oligo.forward, 0)]


def can_pair(first: Oligo, second: Oligo, bindings: Bindings) -> bool:
    """Whether two unique primers can share a tube: no product from any imperfect binding, and no stable structure."""
    places = [*bindings[first.sequence], *bindings[second.sequence]]
    for left, right in product((at for at in places if at.forward), (at for at in places if not at.forward)):
        facing = left.chrom == right.chrom and 0 <= right.start - left.start <= MAX_PRODUCT_BP
        if facing and left.mismatches + right.mismatches:
            return False
    return all(tm <= MAX_STRUCTURE_TM for tm in _structure_tms(first.sequence, second.sequence))


def _structure_tms(first: str, second: str) -> Iterator[float]:
    yield primer3.calc_heterodimer(first, second).tm
    for sequence in (first, second):
        yield primer3.calc_hairpin(sequence).tm
        yield primer3.calc_homodimer(sequence).tm


def _design(template: str, settings: dict[str, Any]) -> dict[str, Any]:
    return primer3.design_primers({"SEQUENCE_TEMPLATE": template}, _SETTINGS | settings)


def _oligos(found: dict[str, Any], side: str, offset: int) -> Iterator[Oligo]:
    for entry in found.get(f"PRIMER_{side}", ()):
        position, length = entry["COORDS"]  # Of the 5' end, which is the last base of a right primer.
        start = offset + (position - length + 1 if side == "RIGHT" else position)
        yield Oligo(entry["SEQUENCE"], start, start + length, side != "RIGHT", entry["TM"], entry["PENALTY"])
