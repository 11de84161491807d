"""Repeated train/test splits. The truth that a round is scored on margins neither its fit nor its fusion."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from svweave.core.calls import Sample
from svweave.core.errors import InputError
from svweave.evaluation.accuracy import Tally, tally
from svweave.fusion import models


@dataclass(frozen=True)
class Split:
    training: list[Sample]
    test: list[Sample]


def draw_splits(
    samples: Sequence[Sample], rounds: int, test_fraction: float, hold_out_contigs: bool, generator: np.random.Generator
) -> Iterator[Split]:
    """With `hold_out_contigs`, the two sides also keep their truth on alternate contigs, swapped every round."""
    if len(samples) < 2:
        raise InputError(
            "A train/test split takes two samples with truth, or more. Add some, or score a model that was fitted "
            "elsewhere with --model."
        )
    contigs = _contigs_with_truth(samples) if hold_out_contigs else []
    for number in range(rounds):
        split = _draw(samples, max(1, round(len(samples) * test_fraction)), generator)
        if contigs:
            training, test = contigs[number % 2 :: 2], contigs[1 - number % 2 :: 2]
            split = Split(_with_truth_on(training, split.training), _with_truth_on(test, split.test))
        yield split


def cross_validate(splits: Iterable[Split], fit: Callable[[Sequence[Sample]], models.Model]) -> list[Tally]:
    tallies = []
    for number, split in enumerate(splits):
        model = fit(split.training)
        tallies += [score_model(sample, model, number) for sample in split.test]
    return tallies


def score_model(sample: Sample, model: models.Model, round_number: int = 0) -> Tally:
    return tally(sample, models.fuse(replace(sample, truth=None, confident=None), model).events, round_number)


def _draw(samples: Sequence[Sample], test_size: int, generator: np.random.Generator) -> Split:
    """The last sample of a caller stays in training, since a model may refuse a caller that it never saw."""
    remaining = Counter(caller for sample in samples for caller in sample.callers)
    held_out: set[int] = set()
    for row in generator.permutation(len(samples)).tolist():
        if len(held_out) < test_size and all(remaining[caller] > 1 for caller in samples[row].callers):
            held_out.add(row)
            remaining.subtract(samples[row].callers)
    if not held_out:
        raise InputError(
            "No sample can be held out, because each has a caller that no other has. "
            "Give a caller the same name in every sample."
        )
    training = [sample for row, sample in enumerate(samples) if row not in held_out]
    return Split(training, [samples[row] for row in sorted(held_out)])


def _contigs_with_truth(samples: Sequence[Sample]) -> list[str]:
    with_truth = {name for sample in samples if sample.truth is not None for name in sample.truth["chrom"].unique()}
    contigs = [name for name in dict.fromkeys(name for item in samples for name in item.contigs) if name in with_truth]
    if len(contigs) < 2:
        raise InputError("The truth is all on one contig, so none can be held out. Leave out --hold-out-contigs.")
    return contigs


def _with_truth_on(contigs: Sequence[str], samples: Sequence[Sample]) -> list[Sample]:
    """A contig without truth is unassessed, so its calls are neither learned from nor scored."""
    kept = pl.col("chrom").is_in(contigs)
    return [replace(sample, truth=sample.truth.filter(kept)) for sample in samples if sample.truth is not None]
