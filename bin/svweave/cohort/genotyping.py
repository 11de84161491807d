"""Which genotypes from reads to believe.

DELLY tests each site twice: with reads across the junction, which needs exact breakpoints, and with read pairs, which
needs a variant longer than the spread of inserts. A test that cannot see a variant calls everyone 0/0.
"""

import numpy as np
from numpy.typing import NDArray

MIN_QUALITY = 15  # DELLY's own PASS threshold.
UNKNOWN = -1
BY_COPIES = {0: "0/0", 1: "0/1", 2: "1/1", UNKNOWN: "./."}


def choose_test(copies: NDArray[np.int8], called: NDArray[np.bool_]) -> int | None:
    """The row of `copies` (tests by samples) that finds the variant in most of the samples that have a call.

    None if no test finds it in any of them, or, where no sample with reads has a call, in any sample at all.
    """
    found = ((copies > 0) & (called | ~called.any())).sum(axis=1)
    return int(found.argmax()) if found.any() else None


def final_genotype(genotype: str, called: bool, copies: int, is_duplication: bool) -> str:
    """Reads may change how many copies a call has, but never remove it.

    A duplication keeps both reference junctions, so its reads look heterozygous, and the callers' genotype is better.
    """
    keeps_own = called and (copies <= 0 or (is_duplication and "." not in genotype))
    return genotype if keeps_own else BY_COPIES[copies]
