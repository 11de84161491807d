"""Weigh the genotypes of a catalogue (the output of `sv-weave genotype`) against the other callers' events.

No model is trained on the catalogue: its genotypes already are likelihoods, which update the model's probabilities.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from svweave.core.calls import Sample, SvType
from svweave.core.matching import MATCH_OVERLAP, cross_pairs, fraction_covered, translocation_pairs
from svweave.fusion.events import MAX_PRIOR, SITE_COLUMNS, UNSCORED_VOTES, caller_masks, select_events, weigh_evidence
from svweave.fusion.evidence.labels import MAX_TANDEM_BP
from svweave.fusion.table import EVENT_COLUMNS, Fusion

CATALOG = "catalog"
VARIANT = ("chrom", "start", "end", "type", "size", "mate_chrom", "mate_pos", "strands", "sequence", "genotype")
MAX_PROBABILITY = 0.95  # However clear the reads are, the sample's allele may only resemble the catalogue's.
SURE_PROBABILITY = 0.9
PRIOR_MATCHES = 3
MAX_COVERAGE = 0.8  # Common variants are the easiest to be sure of, so the measured fraction is too high.
SAME_ALLELE_OVERLAP, SAME_ALLELE_BP = 0.9, 20
SAME_LOCUS_BP = 300
ABSENT_LOG_ODDS = -2.0  # For an event that is an allele genotyped as absent.
EXPLAINED_LOG_ODDS = -2.5  # For one beside another allele that is carried, whose reads a caller probably misread.


def without_catalog(sample: Sample) -> Sample:
    if CATALOG not in sample.callers:
        return sample
    other = (sample.calls["caller"] != CATALOG).to_numpy()
    rows = pl.Series("call", np.cumsum(other) - 1, pl.Int64)
    fields = {name: table.with_columns(rows[table["call"]]) for name, table in sample.fields.items() if name != CATALOG}
    callers = tuple(name for name in sample.callers if name != CATALOG)
    return replace(sample, callers=callers, calls=sample.calls.filter(other), fields=fields)


def add_catalog(fusion: Fusion, sample: Sample) -> Fusion:
    """Add an event for each allele that the sample carries to the fusion of `without_catalog(sample)`."""
    if CATALOG not in sample.callers:
        return fusion
    calls = sample.calls.with_columns(call=pl.int_range(pl.len()))
    alleles = calls.filter(pl.col("genotype").is_not_null(), caller=CATALOG)
    carried = alleles.filter("passed")
    matches = _matches(fusion.sites, carried)
    fusion = _doubt_unmatched(fusion, matches, carried, alleles.filter(pl.col("genotype").is_in(["0/0", "0"])))

    first = len(fusion.sites)
    members = pl.concat(
        [
            fusion.members.with_columns(calls.filter(pl.col("caller") != CATALOG)["call"][fusion.members["call"]]),
            carried.select(event=first + pl.int_range(pl.len()), call="call"),
        ]
    )
    sites = pl.concat([fusion.sites, _events_of(carried, matches, fusion.sites)], how="diagonal_relaxed")
    everyone, passing = caller_masks(len(sites), members, sample)
    whole = Fusion(sample.callers, sites.with_columns(callers=everyone, pass_callers=passing), members)
    return whole.merged(matches["event"], first + matches["allele"])


def _matches(sites: pl.DataFrame, alleles: pl.DataFrame) -> pl.DataFrame:
    """Each `event` that is one of the alleles, with the row of the closest in `allele`."""
    pairs = cross_pairs(sites, alleles, MATCH_OVERLAP)
    found = pl.DataFrame({"event": pairs.first, "allele": pairs.second, "overlap": pairs.overlap, "bp": pairs.distance})
    junctions = pl.concat(
        table.select(SITE_COLUMNS).with_columns(row=pl.int_range(pl.len()), known=known).filter(type="TRA")
        for table, known in ((sites, False), (alleles, True))
    )
    event, allele = (junctions[rows] for rows in np.sort(translocation_pairs(junctions), axis=0))
    joined = pl.DataFrame({"event": event["row"], "allele": allele["row"]}).filter(~event["known"] & allele["known"])
    found = pl.concat([found, joined], how="diagonal")
    return found.sort(-pl.col("overlap"), "bp", "allele").unique("event", keep="first", maintain_order=True)


def _events_of(carried: pl.DataFrame, matches: pl.DataFrame, sites: pl.DataFrame) -> pl.DataFrame:
    """The alleles as accepted events. One is false only if both its genotype and the callers' event are."""
    found = matches.hstack(sites.select("probability", "copy_number")[matches["event"]])
    found = found.group_by("allele").agg(pl.col("probability", "copy_number").max())
    table = carried.with_columns(allele=pl.int_range(pl.len())).join(found, "allele", "left", maintain_order="left")
    wrong = (10 ** (-pl.col("qual").fill_null(99) / 10)).clip(1 - MAX_PROBABILITY, 0.5)
    return table.select(
        *VARIANT,
        "genotype_quality",
        accepted=True,
        probability=1 - wrong * (1 - pl.col("probability").fill_null(0)),
        rule=pl.lit(CATALOG),
        copy_number=pl.coalesce("copy_number", pl.col("total_copy_number").round()),
    ).cast({name: EVENT_COLUMNS[name] for name in ("genotype_quality", "copy_number")})


def _doubt_unmatched(fusion: Fusion, matches: pl.DataFrame, carried: pl.DataFrame, absent: pl.DataFrame) -> Fusion:
    """Lower the odds of the events that match no carried allele.

    If the catalogue holds a fraction c of the true variants, only 1 - c of them go unmatched, but nearly every false
    call does. c is measured on the events that the model is sure of, so a small catalogue changes little.
    """
    # A catalogue says nothing about a type that it lacks. It holds short duplications as insertions.
    kind = (
        pl.when(pl.col("type") == "DUP", pl.col("size") <= MAX_TANDEM_BP).then(pl.lit("INS", SvType)).otherwise("type")
    )
    covered = kind.is_in(carried.select(kind).to_series().unique().implode()) & (pl.col("type") != "TRA")
    events = select_events(fusion, covered, pl.col("rule").is_null())
    matched, probability = pl.col("event").is_in(matches["event"].implode()), pl.col("probability")
    confirmed = pl.col("pass_callers").bitwise_count_ones() >= min(UNSCORED_VOTES, len(fusion.callers))
    sure = confirmed & (probability >= SURE_PROBABILITY)
    coverage = events.select((matched & sure).sum() / (sure.sum() + 1)).to_series().clip(0, MAX_COVERAGE).item()
    # Where events of one kind match less often than their probabilities predict, the model overrates that kind.
    calibration = ((matched.sum() + PRIOR_MATCHES) / (coverage * probability.sum() + PRIOR_MATCHES)).clip(0, 1)
    factor = calibration.over(kind, confirmed, "accepted")
    odds_ratio = (
        (1 - coverage) * factor * (1 - probability.clip(0, MAX_PRIOR)) / (1 - factor * probability.clip(0, MAX_PRIOR))
    )
    events = events.with_columns(
        log_odds=odds_ratio.fill_null(1 - coverage).log(),
        # F1 is greatest at a threshold of half that F1, which the catalogue raises to about its coverage.
        threshold=pl.max_horizontal("threshold", coverage / 2),
    ).filter(~matched)
    pairs = cross_pairs(events, absent, SAME_ALLELE_OVERLAP)
    refuted = np.bincount(pairs.first[pairs.distance <= SAME_ALLELE_BP], minlength=len(events)) > 0
    loci = carried.select("chrom", start=pl.col("start") - SAME_LOCUS_BP, end=pl.col("end") + SAME_LOCUS_BP)
    explained = fraction_covered(events, loci) >= 0.5
    events = events.with_columns(
        pl.col("log_odds") + pl.Series(ABSENT_LOG_ODDS * refuted + EXPLAINED_LOG_ODDS * explained)
    )
    return weigh_evidence(fusion, events, CATALOG, "CatalogContradicts")
