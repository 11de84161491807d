"""Primers and probes from Primer3, and whether they are specific."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations_with_replacement, product, starmap
from typing import NamedTuple

import numpy as np
import primer3

MIN_TEMPLATE_BP = 32
MAX_PRODUCT_BP = 5_000  # Longer products are taken not to amplify.
DROPLET_PRODUCT_BP = (60, 100)
PROBE_TM_LEAD = (3, 10)  # In degrees C above both primers.
MAX_STRUCTURE_TM = 47  # Primer3's own limit for hairpins and dimers.
PRIMER_SPACING_BP = 8  # Only the best primer of each such stretch is tried, so that a repeat cannot hold them all.

_SETTINGS = {
    "PRIMER_TASK": "pick_primer_list",
    "PRIMER_PRODUCT_SIZE_RANGE": [[MIN_TEMPLATE_BP, 1_000]],  # Unused by this task, but must hold the longest oligo.
    "PRIMER_THERMODYNAMIC_OLIGO_ALIGNMENT": 0,  # Slow, so left to `can_mix` for the few that get that far.
    "PRIMER_MIN_SIZE": 18,
    "PRIMER_OPT_SIZE": 22,
    "PRIMER_MAX_SIZE": 27,
    "PRIMER_MIN_TM": 58.0,
    "PRIMER_OPT_TM": 60.0,
    "PRIMER_MAX_TM": 62.0,
    "PRIMER_MIN_GC": 30.0,
    "PRIMER_MAX_GC": 70.0,
    "PRIMER_MAX_POLY_X": 4,
    "PRIMER_MAX_NS_ACCEPTED": 0,
    "PRIMER_INTERNAL_MIN_SIZE": 18,
    "PRIMER_INTERNAL_OPT_SIZE": 25,
    "PRIMER_INTERNAL_MAX_SIZE": MIN_TEMPLATE_BP,
    "PRIMER_INTERNAL_MIN_TM": 63.0,
    "PRIMER_INTERNAL_OPT_TM": 68.0,
    "PRIMER_INTERNAL_MAX_TM": 70.0,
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
    best: dict[int, Oligo] = {}
    for oligo in _list_oligos(template, offset, "LEFT" if forward else "RIGHT"):
        best.setdefault(oligo.start // PRIMER_SPACING_BP, oligo)
    return list(best.values())


def list_droplet_assays(template: str, offset: int) -> list[tuple[Oligo, Oligo, Oligo]]:
    """Forward primer, reverse primer and the best probe between them, best first."""
    probes = _list_oligos(template, offset, "INTERNAL")
    starts, ends, tms = np.array([(probe.start, probe.end, probe.tm) for probe in probes]).reshape(-1, 3).T
    assays = []
    for left, right in product(list_primers(template, offset, True), list_primers(template, offset, False)):
        if DROPLET_PRODUCT_BP[0] <= right.end - left.start <= DROPLET_PRODUCT_BP[1]:
            leads = (tms >= max(left.tm, right.tm) + PROBE_TM_LEAD[0]) & (
                tms <= min(left.tm, right.tm) + PROBE_TM_LEAD[1]
            )
            if (fits := leads & (starts >= left.end) & (ends <= right.start)).any():
                assays.append((left, right, probes[fits.argmax()]))
    return sorted(assays, key=lambda oligos: sum(oligo.penalty for oligo in oligos))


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
    return can_mix(first, second)


def can_mix(*oligos: Oligo) -> bool:
    """No oligo folds on itself, and no two stick together."""
    sequences = [oligo.sequence for oligo in oligos]
    hairpins = map(primer3.calc_hairpin, sequences)
    dimers = starmap(primer3.calc_heterodimer, combinations_with_replacement(sequences, 2))
    return all(structure.tm <= MAX_STRUCTURE_TM for structure in chain(hairpins, dimers))


def _list_oligos(template: str, offset: int, side: str) -> list[Oligo]:
    if len(template) < MIN_TEMPLATE_BP:
        return []
    wanted = {
        "PRIMER_PICK_LEFT_PRIMER": int(side == "LEFT"),
        "PRIMER_PICK_RIGHT_PRIMER": int(side == "RIGHT"),
        "PRIMER_PICK_INTERNAL_OLIGO": int(side == "INTERNAL"),
        "PRIMER_NUM_RETURN": 15 * len(template),  # All: one of each length at each base.
    }
    oligos = []
    for entry in primer3.design_primers({"SEQUENCE_TEMPLATE": template}, _SETTINGS | wanted).get(f"PRIMER_{side}", ()):
        position, length = entry["COORDS"]  # Of the 5' end, which is the last base of a right primer.
        start = offset + (position - length + 1 if side == "RIGHT" else position)
        oligos.append(Oligo(entry["SEQUENCE"], start, start + length, side != "RIGHT", entry["TM"], entry["PENALTY"]))
    return oligos
