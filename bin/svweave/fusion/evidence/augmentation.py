"""Altered copies of the training samples: part of the genome, fewer callers, and callers that add false calls."""

from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.kernels.intervals import Ints
from svweave.core.matching import INS
from svweave.fusion.evidence.call_training import TrainingSample
from svweave.fusion.evidence.features import SampleFeatures
from svweave.fusion.evidence.labels import Labels

STRETCH_BP = 3_000_000  # Longer than any feature reaches.
SHIFTS_BP = (20_000, 500_000)  # How far a false call lies from the call that it copies.
# How often a copy has a caller that makes only false calls, and one that adds many to its own.
RANDOM_CALLER_RATE, FLOOD_RATE = 0.1, 0.2
# Real floods come from read pairs and depth. Frequent precise ones would teach doubt of a caller that sees more than
# the others, as Manta does beside a depth caller.
PRECISE_FLOOD_RATE = 0.2
SPECIALIST_RATE = 0.2  # How often all callers but one miss most variants of one type and range of sizes.
MAX_MISSED_BP = 500  # Every caller of read pairs sees longer ones.
REJECTED_RATE = 0.25  # How often those false calls fail the caller's own FILTER.


def augment(item: TrainingSample, call_count: float, noisy: bool, random: np.random.Generator) -> TrainingSample:
    """A random subset of callers, assessed on stretches of the genome where all have about `call_count` calls.

    A `noisy` copy may add false calls. It also holds more of the genome, up to all of it, because the callers'
    agreement says more the more calls there are.
    """
    calls, count = item.calls, len(item.calls.sample.callers)
    # Small groups of callers differ most from each other, so they come up most.
    odds = 1 / np.arange(1, count + 1).clip(3)
    running = random.permutation(count)[: 1 + random.choice(count, p=odds / odds.sum())]
    _, stretches = np.unique(calls.spans.starts // STRETCH_BP, return_inverse=True)
    lots, fraction = random.random(len(stretches))[stretches], call_count / max(len(stretches), 1)
    assessed, included = lots < fraction, lots < max(fraction, fraction ** (random.random() if noisy else 1))
    item = replace(item, labels=replace(item.labels, assessed=item.labels.assessed & assessed))
    kept = np.flatnonzero(included & np.isin(calls.callers, running))
    own, draw = kept[calls.callers[kept] == running[0]], random.random()
    false = own[:0]
    if noisy and len(own) and len(running) > 2 and draw < RANDOM_CALLER_RATE:
        kept, false = np.setdiff1d(kept, own), own
    elif noisy and len(own) and len(running) > 1 and draw > 1 - FLOOD_RATE:
        false = _flood(item, own, random)
    elif noisy and len(own) and draw > 1 - FLOOD_RATE - SPECIALIST_RATE:
        kept = np.setdiff1d(kept, _missed_by_others(item, own, np.setdiff1d(kept, own), random))
    copy = _select(item, np.sort(running), kept, false, random)
    return replace(copy, genome_fraction=assessed.sum() / max(len(assessed), 1))


def _flood(item: TrainingSample, own: Ints, random: np.random.Generator) -> Ints:
    """Calls to copy: any of a caller's, or up to ten times those of one type and range of sizes."""
    if random.random() > PRECISE_FLOOD_RATE:
        own = own[~item.calls.precise[own]]
    if not len(own):
        return own
    if random.random() < 1 / 3:
        return random.choice(own, int(len(own) * random.uniform(0.5, 2)))
    spans, example = item.calls.spans, random.choice(own)
    ratios = np.abs(np.log((spans.sizes[own] + 1) / (spans.sizes[example] + 1)))
    similar = own[(spans.types[own] == spans.types[example]) & (ratios <= random.uniform(0.5, 3))]
    # Artefacts look more like a caller's other false calls than like its true ones.
    odds = np.where(item.labels.real[similar], random.uniform(0.05, 1), 1)
    return random.choice(similar, int(len(similar) * 10 ** random.random()), p=odds / odds.sum())


def _missed_by_others(item: TrainingSample, own: Ints, others: Ints, random: np.random.Generator) -> Ints:
    """Calls to remove, so that one caller is nearly alone in seeing insertions, or the shorter variants of a type."""
    spans, example = item.calls.spans, random.choice(own)
    longest_bp = np.inf if spans.types[example] == INS else min(2 * spans.sizes[example], MAX_MISSED_BP)
    similar = others[(spans.types[others] == spans.types[example]) & (spans.sizes[others] <= longest_bp)]
    return similar[random.random(len(similar)) < random.uniform(0.5, 1.25)]


def _select(
    item: TrainingSample, running: Ints, kept: Ints, false: Ints, random: np.random.Generator
) -> TrainingSample:
    """The `kept` calls, and a copy of each `false` one at another place."""
    calls, sample = item.calls, item.calls.sample
    rows, shifts = np.r_[kept, false], np.r_[np.zeros_like(kept), random.integers(*SHIFTS_BP, len(false))]
    order = np.lexsort((calls.spans.starts[rows] + shifts, calls.callers[rows]))
    rows, shifts = rows[order], shifts[order]
    table = sample.calls[calls.rows[rows]].with_columns(pl.col("start", "end") + pl.Series(shifts))
    if random.random() < REJECTED_RATE:
        table = table.with_columns(pl.col("passed") & pl.Series(shifts == 0))
    names = {sample.callers[index]: rows[calls.callers[rows] == index] for index in running}
    fields = {name: sample.fields[name][own - calls.block(name).start] for name, own in names.items()}
    features = SampleFeatures.of(replace(sample, callers=tuple(names), calls=table, fields=fields), calls.max_sizes_bp)
    assessed, real, exact = item.labels.assessed[rows], item.labels.real[rows], item.labels.exact[rows]
    labels = Labels(assessed, real & (shifts == 0), exact & (shifts == 0))
    return TrainingSample(features, labels, item.call_folds[rows], item.event_folds[rows])
