"""Sites that were true in training. They may raise an event or sharpen its breakpoints, and never lower one."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from svweave.core.calls import SIZED_TYPES, Sample, SvType
from svweave.core.contigs import contig_key
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import Ints
from svweave.core.kernels.logistic import expit
from svweave.core.kernels.pairs import best_of_groups
from svweave.core.kernels.trees import Floats
from svweave.core.matching import cross_pairs
from svweave.fusion.evidence.features import MIN_OVERLAP
from svweave.fusion.evidence.model import KnownSites

PLACE = ("chrom", "start", "end", "type", "size")
SHARPEN_OVERLAP = 0.7
# With no contig lengths to compare, a sample is on another build if this few of this many sure events are known.
MIN_KNOWN_FRACTION, MIN_SURE_EVENTS = 0.03, 200


def collect(samples: Sequence[Sample]) -> pl.DataFrame:
    """Distinct true variants, with contigs spelled by `contig_key`, and the fraction of samples that carry each."""
    truths = [
        _keyed(sample.truth.filter(pl.col("type") != "TRA")).unique() for sample in samples if sample.truth is not None
    ]
    return pl.concat(truths).group_by(PLACE).agg(frequency=(pl.len() / len(truths)).round(3)).sort(PLACE)


def _keyed(table: pl.DataFrame) -> pl.DataFrame:
    return table.select(PLACE).with_columns(
        pl.col("chrom").replace({name: contig_key(name) for name in table["chrom"].unique()})
    )


def nearby_sites(events: pl.DataFrame, sites: pl.DataFrame) -> tuple[Ints, Ints, dict[str, Floats]]:
    """Each scored event with each site of its type that it may be, and SITE_FEATURES of the pair."""
    pairs = cross_pairs(_keyed(events), sites, MIN_OVERLAP)
    same_type = events["type"][pairs.first] == sites["type"][pairs.second]
    pairs = pairs.where((same_type & events["probability"][pairs.first].is_not_null()).to_numpy())
    probability = events["probability"].to_numpy()[pairs.first].clip(1e-4, 1 - 1e-4)
    features = {
        "log_odds": np.log(probability / (1 - probability)),
        "type": sites["type"].to_physical().to_numpy()[pairs.second],
        "size": sites["size"].fill_null(0).to_numpy()[pairs.second],
        "frequency": sites["frequency"].to_numpy()[pairs.second],
        "overlap": pairs.overlap,
        "distance": pairs.distance,
        "rivals": np.bincount(pairs.first)[pairs.first],
    }
    return pairs.first, pairs.second, {name: values.astype(np.float32) for name, values in features.items()}


def apply(events: pl.DataFrame, precise: np.ndarray, known: KnownSites, sample: Sample) -> pl.DataFrame:
    sites = pl.DataFrame(
        {
            "chrom": pl.Series(list(known.contigs), dtype=pl.String)[known.contig],
            "start": known.start,
            "end": known.end,
            "type": pl.Series(SIZED_TYPES, dtype=SvType)[known.type],
            "size": pl.Series(known.size, dtype=pl.Int64).replace(0, None),
            "frequency": known.frequency,
        }
    )
    event, site, features = nearby_sites(events, sites)
    _check_build(events, event, known, sample)
    raised = expit(known.trees.predict(features))
    # An event takes its likeliest site, and a site serves only the likeliest of the events that took it.
    chosen = best_of_groups(event, raised)
    chosen = chosen[best_of_groups(site[chosen], raised[chosen])]
    event, site, raised, overlap = event[chosen], site[chosen], raised[chosen], features["overlap"][chosen]
    probability = events["probability"].to_numpy().copy()
    resolved = events["sequence"].is_not_null().to_numpy()[event]
    close = overlap >= SHARPEN_OVERLAP
    moves = ~resolved & np.where(close, ~precise[event], raised > probability[event])
    probability[event] = np.maximum(probability[event], raised)
    moved = (events[name].scatter(event[moves], sites[name][site[moves]]) for name in ("start", "end", "size"))
    return events.with_columns(*moved, probability=pl.Series(probability, nan_to_null=True))


def _check_build(events: pl.DataFrame, near_a_site: Ints, known: KnownSites, sample: Sample) -> None:
    fix = "Use a model fitted on this build, or one without --known-sites."
    lengths = {name: (length, known.contigs.get(contig_key(name))) for name, length in sample.contigs.items()}
    compared = {name: pair for name, pair in lengths.items() if all(pair) and contig_key(name) != "MT"}
    for name, (here, there) in compared.items():
        if here != there:
            raise InputError(
                f"Sample '{sample.name}' is on another genome build than the model's known sites: contig {name} is "
                f"{here:,} bp here and {there:,} bp there. {fix}"
            )
    sure = (events["probability"] > 0.5).arg_true().to_numpy()
    other_contigs = sample.contigs and not any(contig_key(name) in known.contigs for name in sample.contigs)
    if other_contigs or (
        not compared and len(sure) >= MIN_SURE_EVENTS and np.isin(sure, near_a_site).mean() < MIN_KNOWN_FRACTION
    ):
        raise InputError(
            f"Sample '{sample.name}' seems to be on another genome build than the model's known sites: almost none of "
            f"its calls is at one. {fix}"
        )
