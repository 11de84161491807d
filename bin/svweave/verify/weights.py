"""How many candidates each verified call stands for."""

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.verify.candidates import Candidates, Flags, Floats
from svweave.verify.limits import Limits, within
from svweave.verify.selection import STRATEGIES, place

DESIGN_COLUMNS = ("selection_probability", "round", "limits", "population")
# Poisson deviance of a group's count of targets. A fair draw passes it about once in 20 million.
MAX_DEVIANCE = 30


def recorded_weights(candidates: Candidates, targets: pl.DataFrame, known: pl.DataFrame | None) -> tuple[Flags, Floats]:
    """The population and every candidate's weight, from targets with DESIGN_COLUMNS, `row` and `result`.

    Each round gives an unbiased total for its own population, counting what earlier rounds took as known (Des Raj).
    Where populations overlap, the rounds' totals are averaged, each by its sampling fraction.
    """
    alike = ("round", "limits", "population", "strategy")
    # A spreadsheet counts up when a cell is dragged down, which would make each target a draw of its own.
    if len(lone := targets.filter(pl.len().over(*alike, "seed") == 1, pl.len().over(alike) > 1)):
        raise InputError(
            f"{place(lone)}no other target of this round has the seed '{lone['seed'][0] or ''}'. Restore it."
        )
    rounds = targets.partition_by(*alike, "seed")
    populations = [_population(candidates, drawn, known) for drawn in rounds]
    answered = [drawn.drop_nulls("result").unique("row", maintain_order=True) for drawn in rounds]
    shares = np.array([len(drawn) / inside.sum() * inside for drawn, inside in zip(answered, populations, strict=True)])
    covered = shares.sum(0)
    shares /= np.where(covered > 0, covered, 1)
    numbers = np.array([drawn["round"][0] for drawn in rounds])
    weights = np.zeros(len(candidates))
    for number, drawn, share, inside in zip(numbers, answered, shares, populations, strict=True):
        if not len(drawn):
            continue
        rows, inverses = drawn["row"].to_numpy(), 1 / drawn["selection_probability"].to_numpy()
        taken = targets.filter(pl.col("round") < number)["row"].unique().to_numpy()
        # The assays that gave a result also stand for those that did not.
        inverses *= max(1, (inside.sum() - inside[taken].sum()) / inverses.sum())
        weights[rows] += share[rows] * inverses + shares[numbers > number][:, rows].sum(0)
    return covered > 0, weights


def recovered_weights(candidates: Candidates, drawn: Ints, answered: Ints) -> tuple[str, Floats]:
    """For a list that has lost its design columns: the strategy likeliest to have drawn it, and that one's weights."""
    is_drawn = np.zeros(len(candidates), bool)
    is_drawn[drawn] = True
    fits = {}
    for name, strategy in STRATEGIES.items():
        chances = strategy(candidates, len(drawn), np.random.default_rng(0)).selection_probabilities.clip(
            1e-9, 1 - 1e-9
        )
        fits[name] = np.log(np.where(is_drawn, chances, 1 - chances)).sum(), chances
    best = max(fits, key=lambda name: fits[name][0])
    chances = fits[best][1]
    _check_balance(candidates, is_drawn, chances)
    weights = 1 / chances
    return best, weights * max(1, len(candidates) / weights[answered].sum())


def _population(candidates: Candidates, drawn: pl.DataFrame, known: pl.DataFrame | None) -> Flags:
    inside = within(candidates, Limits.decode(drawn["limits"][0]), known)
    stated, found = drawn["population"][0], candidates.where(inside).fingerprint()
    if stated != found:
        raise InputError(
            f"{place(drawn)}drawn from '{stated}', but the input gives '{found}'. Give the input, and any known set, "
            "that `select` was given: a draw says nothing of calls that were not there to be drawn."
        )
    return inside


def _check_balance(candidates: Candidates, is_drawn: Flags, chances: Floats) -> None:
    groupings = {"number of callers": candidates.overlap}
    if candidates.fused:
        groupings |= {"type": candidates.kinds, "size": candidates.size_bins, "sample": candidates.samples}
    counts = {name: (np.bincount(codes, is_drawn), np.bincount(codes, chances)) for name, codes in groupings.items()}
    counts["call set"] = candidates.call_sets.T @ is_drawn.astype(float), candidates.call_sets.T @ chances
    for name, (seen, expected) in counts.items():
        deviance = 2 * (seen * np.log(np.maximum(seen, 1) / np.maximum(expected, 1e-9)) - seen + expected)
        if deviance.max() > MAX_DEVIANCE:
            worst = deviance.argmax()
            raise InputError(
                f"the targets lack some of the columns {', '.join(DESIGN_COLUMNS)}, and no strategy would have drawn "
                f"them from all the calls: one {name} has {seen[worst]:.0f} targets, where {expected[worst]:.0f} are "
                "expected. They were limited or picked by hand, so any estimate would be biased. Restore those columns."
            )
