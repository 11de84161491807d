"""How many candidates each verified call stands for."""

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.verify.candidates import Candidates, Flags, Floats
from svweave.verify.selection import STRATEGIES

DESIGN_COLUMNS = ("selection_probability", "round", "limits", "population")
# Poisson deviance of a group's count of targets. A fair draw passes it about once in 20 million.
MAX_DEVIANCE = 30


def recorded_weights(candidates: Candidates, targets: pl.DataFrame, populations: list[Flags]) -> tuple[Flags, Floats]:
    """The cells that the results speak for, and a weight for each distinct target.

    `targets` have DESIGN_COLUMNS, `result`, `cell`, a `row` that numbers the distinct ones, and their `draw`, an index
    into `populations`. Each round gives an unbiased total for its own population, counting what earlier rounds took as
    known (Des Raj). Where populations overlap, the rounds' totals are averaged, each by its sampling fraction.
    """
    cells = targets.unique("row").sort("row")["cell"].to_numpy()
    rounds = targets.sort("draw", maintain_order=True).partition_by("draw")
    answered = [drawn.drop_nulls("result").unique("row", maintain_order=True) for drawn in rounds]
    sizes = np.array(populations) @ candidates.counts
    fractions = np.array([len(drawn) for drawn in answered]) / np.maximum(sizes, 1)
    shares = fractions[:, None] * np.array(populations)[:, cells]
    shares /= np.where(shares.any(0), shares.sum(0), 1)
    numbers = np.array([drawn["round"][0] for drawn in rounds])
    weights = np.zeros(len(cells))
    for number, drawn, share, inside, size in zip(numbers, answered, shares, populations, sizes, strict=True):
        if not len(drawn):
            continue
        rows, inverses = drawn["row"].to_numpy(), 1 / drawn["selection_probability"].to_numpy()
        taken = targets.filter(pl.col("round") < number)["row"].unique().to_numpy()
        # The assays that gave a result also stand for those that did not.
        inverses *= max(1, (size - inside[cells[taken]].sum()) / inverses.sum())
        weights[rows] += share[rows] * inverses + shares[numbers > number][:, rows].sum(0)
    return fractions @ np.array(populations) > 0, weights


def recovered_weights(candidates: Candidates, cells: Ints, answered: Ints) -> tuple[str, Floats]:
    """For a list that has lost its design columns: the strategy likeliest to have drawn it, and that one's weights.

    `cells` are those of the distinct targets, and `answered` indexes them.
    """
    drawn = np.bincount(cells, minlength=len(candidates.cells))
    fits = {}
    for name, strategy in STRATEGIES.items():
        draw = strategy(candidates, len(cells), np.random.default_rng(0))
        chances = draw.selection_probabilities.clip(1e-9, 1 - 1e-9)
        fits[name] = drawn @ np.log(chances) + (candidates.counts - drawn) @ np.log1p(-chances), chances
    best = max(fits, key=lambda name: fits[name][0])
    expected, weights = fits[best][1] * candidates.counts, 1 / fits[best][1][cells]
    groupings = {"number of callers": candidates.overlap}
    if candidates.fused:
        groupings |= {"type": candidates.kinds, "size": candidates.size_bins}
    for name, codes in groupings.items():
        check_balance(name, np.bincount(codes, drawn), np.bincount(codes, expected).astype(float))
    check_balance("call set", candidates.call_sets.T @ drawn, candidates.call_sets.T @ expected)
    return best, weights * max(1, candidates.total / weights[answered].sum())


def check_balance(name: str, seen: Floats | Ints, expected: Floats) -> None:
    deviance = 2 * (seen * np.log(np.maximum(seen, 1) / np.maximum(expected, 1e-9)) - seen + expected)
    if deviance.max(initial=0) > MAX_DEVIANCE:
        worst = deviance.argmax()
        raise InputError(
            f"the targets lack some of the columns {', '.join(DESIGN_COLUMNS)}, and no strategy would have drawn "
            f"them from all the calls: one {name} has {seen[worst]:.0f} targets, where {expected[worst]:.0f} are "
            "expected. They were limited or picked by hand, so any estimate would be biased. Restore those columns."
        )
