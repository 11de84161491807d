"""How far each caller can be believed in the sample in hand, from its agreement with the others. It needs no truth.

Calls are counted by caller and class (type and size), each with the probability that the first stage gave it. An
unconfirmed call is credible when its caller also finds what the others find, and the others make few calls of its
class. It is not when its caller makes far more such calls than the sample's confirmed calls would suggest.
"""

import numpy as np

from svweave.core.calls import SIZED_TYPES
from svweave.fusion.evidence.features import CROWD_BP, SampleFeatures

SIZE_CLASSES_BP = (100, 250, 1000, 10_000)
PRIOR_CALLS = 3  # Added to counts, so that a handful of calls says little.
PRIOR_FOUND, PRIOR_NEARBY = 0.7, 0.1
# A caller with less than this fraction of the best caller's agreement has no say on the others' calls.
MIN_RELATIVE_AGREEMENT = 0.2


class Agreement:
    """Expected numbers of true calls, with a row for each caller and a column for each class."""

    def __init__(self, calls: SampleFeatures, probabilities: np.ndarray) -> None:
        bins = len(SIZE_CLASSES_BP) + 1
        self.classes = calls.spans.types * bins + np.searchsorted(SIZE_CLASSES_BP, calls.spans.sizes)
        shape = (2, len(calls.sample.callers), len(SIZED_TYPES) * bins)
        self.cells = np.ravel_multi_index((calls.passed, calls.callers, self.classes), shape)
        # These three are split by FILTER first, so that a caller's rejected calls do not discredit its PASS calls.
        self.with_support, self.without_support, self.nearby = (
            np.bincount(self.cells, probabilities * rows, np.prod(shape)).reshape(shape)
            for rows in (calls.confirmed, ~calls.confirmed, ~calls.confirmed & _near_other_callers(calls))
        )
        self.confirmed = self.with_support.sum(axis=0)
        self.made = self.confirmed + self.without_support.sum(axis=0)
        # Of the calls that could be confirmed, the fraction that are. It is near 0 for a caller of random calls.
        confirmable = np.minimum(self.made, _best_of_others(self.made))
        self.of_callers = _fraction(self.confirmed.sum(axis=1), confirmable.sum(axis=1))
        self.credible = self.of_callers >= MIN_RELATIVE_AGREEMENT * self.of_callers.max()
        self.others = _best_of_others(self.made * self.credible[:, None])

    def fraction_confirmed(self) -> np.ndarray:
        return _fraction(self.with_support, self.with_support + self.without_support)

    def long_deletions_confirmed(self) -> np.ndarray:
        """For each caller, the confirmed fraction of its PASS deletions of 1 to 10 kb. Their classes come first."""
        return self.fraction_confirmed()[1, :, SIZE_CLASSES_BP.index(10_000)]

    def fraction_found(self) -> np.ndarray:
        """Confirmed calls as a fraction of those that could be.

        That is all of a caller's calls, unless it makes the most. Then it is the others' confirmed calls, so that
        their false calls do not count against it.
        """
        leads = self.made > self.others
        return _fraction(
            self.confirmed, np.where(leads, _best_of_others(self.confirmed * self.credible[:, None]), self.made)
        )

    def fraction_nearby(self) -> np.ndarray:
        """Of the unconfirmed calls, those near another caller's. True ones share repeats, and random ones do not."""
        return _fraction(self.nearby, self.without_support, PRIOR_NEARBY)

    def excess(self) -> np.ndarray:
        """Unconfirmed calls for each of the caller's confirmed calls of any class."""
        return self.without_support / (self.confirmed.sum(axis=1, keepdims=True) + 10 * PRIOR_CALLS)

    def reach(self) -> np.ndarray:
        """A credible caller's true calls, confirmed or not, as a fraction of the best caller's."""
        made = self.made * self.credible[:, None]
        return made / (made.max(axis=0) + PRIOR_CALLS)

    def fraction_checkable(self) -> np.ndarray:
        """The most of a caller's calls that any one other caller makes enough to confirm."""
        return _fraction(self.others, self.made, 0)

    def sensitivity(self) -> np.ndarray:
        """The caller's confirmed calls, as a fraction of the best caller's."""
        return self.credible[:, None] * (self.confirmed + PRIOR_CALLS / 2) / (self.confirmed.max(axis=0) + PRIOR_CALLS)


def _near_other_callers(calls: SampleFeatures) -> np.ndarray:
    """Whether the call before or after is close, and from another caller."""
    order, near = calls.by_position, np.zeros(len(calls.rows), bool)
    close = (np.diff(calls.spans.starts[order]) < CROWD_BP) & (np.diff(calls.callers[order]) != 0)
    near[order[1:][close]] = near[order[:-1][close]] = True
    return near


def _best_of_others(counts: np.ndarray) -> np.ndarray:
    """For each caller and class, the highest count among the other callers."""
    ranked = np.sort(np.vstack([counts, np.zeros(counts.shape[1])]), axis=0)
    return np.where(counts == ranked[-1], ranked[-2], ranked[-1])


def _fraction(part: np.ndarray, whole: np.ndarray, prior: float = PRIOR_FOUND) -> np.ndarray:
    return np.minimum((part + PRIOR_CALLS * prior) / (whole + PRIOR_CALLS), 1)
