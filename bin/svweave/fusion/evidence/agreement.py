"""How far each caller can be believed in the sample in hand, from its agreement with the others. It needs no truth.

Calls are counted by caller and class (type and size), each with the probability that the first stage gave it. An
unconfirmed call is credible when its caller also finds what the others find, and the others make few calls of its
class. It is not when its caller makes far more such calls than the sample's confirmed calls would suggest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from svweave.core.calls import SIZED_TYPES
from svweave.core.kernels.intervals import Ints
from svweave.fusion.evidence.features import SampleFeatures

SIZE_CLASSES_BP = (100, 250, 1000, 10_000)
PRIOR_CALLS = 3  # Added to counts, so that a handful of calls says little.
PRIOR_AGREEMENT = 0.7


@dataclass(frozen=True)
class Agreement:
    """The last three have a row for each caller and a column for each class."""

    classes: Ints  # For each call.
    confirmed: np.ndarray  # Expected true calls that another caller matches.
    unconfirmed: np.ndarray
    others: np.ndarray  # Expected true calls of whichever other caller has most.

    @classmethod
    def of(cls, calls: SampleFeatures, probabilities: np.ndarray) -> Self:
        bins = len(SIZE_CLASSES_BP) + 1
        classes = calls.spans.types * bins + np.searchsorted(SIZE_CLASSES_BP, calls.spans.sizes)
        shape = (len(calls.sample.callers), len(SIZED_TYPES) * bins)
        confirmed, unconfirmed = (
            np.bincount(calls.callers * shape[1] + classes, probabilities * rows, shape[0] * shape[1]).reshape(shape)
            for rows in (calls.confirmed, ~calls.confirmed)
        )
        made = confirmed + unconfirmed
        second, first = np.sort(np.vstack([made, np.zeros(shape[1])]), axis=0)[-2:]
        return cls(classes, confirmed, unconfirmed, np.where(made == first, second, first))

    def fraction_confirmed(self) -> np.ndarray:
        return _fraction(self.confirmed, self.confirmed + self.unconfirmed)

    def fraction_found(self) -> np.ndarray:
        """The confirmed calls as a fraction of the caller's calls or of the others', whichever are fewer."""
        return _fraction(self.confirmed, self._confirmable())

    def of_callers(self) -> np.ndarray:
        """`fraction_found` over all classes. It is near 0 for a caller whose calls are random."""
        overall = _fraction(self.confirmed.sum(axis=1), self._confirmable().sum(axis=1))
        return np.broadcast_to(overall[:, None], self.confirmed.shape)

    def excess(self) -> np.ndarray:
        """Unconfirmed calls for each of the caller's confirmed calls of any class."""
        return self.unconfirmed / (self.confirmed.sum(axis=1, keepdims=True) + 10 * PRIOR_CALLS)

    def lead(self) -> np.ndarray:
        """The caller's calls for each call of the other that has most."""
        return (self.confirmed + self.unconfirmed + PRIOR_CALLS) / (self.others + PRIOR_CALLS)

    def sensitivity(self) -> np.ndarray:
        """The caller's confirmed calls, as a fraction of the best caller's."""
        return (self.confirmed + PRIOR_CALLS / 2) / (self.confirmed.max(axis=0) + PRIOR_CALLS)

    def _confirmable(self) -> np.ndarray:
        return np.minimum(self.confirmed + self.unconfirmed, self.others)


def _fraction(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.minimum((part + PRIOR_CALLS * PRIOR_AGREEMENT) / (whole + PRIOR_CALLS), 1)
