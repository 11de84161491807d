"""Alignment QC: depth, library statistics and inferred sex."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from svweave.core.contigs import contig_key, is_sex_chromosome
from svweave.core.errors import InputError

MAX_MISMATCH_RATE = 0.1  # Reads differ from their own reference by about 1%, and from another by 75%.
MIN_DEPTH = 10
MIN_MAPPED_FRACTION = 0.8
MIN_PROPER_FRACTION = 0.8
X_DEPTH_RATIOS = {"male": (0.3, 0.65), "female": (0.8, 1.25)}  # Against the autosomes.


@dataclass(frozen=True)
class AlignmentSample:
    contigs: pl.DataFrame  # name, length and mapped: the number of records in the index.
    unmapped: int
    # Evenly spread mapped records: counted (neither secondary nor duplicate), duplicate, proper,
    # length, aligned (bases), compared and mismatched (bases), insert and quality.
    reads: pl.DataFrame


@dataclass(frozen=True)
class ReadQc:
    sample: str
    reads: int
    mapped_share: float
    duplicate_share: float
    proper_pair_share: float
    depth: float
    read_length_bp: int
    insert_size_bp: int
    insert_size_sd_bp: int
    mapping_quality: float
    mismatch_rate: float
    sex: str  # As given, or else as inferred.
    inferred_sex: str
    repairs: list[str]
    warnings: list[str]


def assess(sample: str, sampled: AlignmentSample, sex: str | None, repairs: list[str]) -> ReadQc:
    reads, mapped = sampled.reads, int(sampled.contigs["mapped"].sum())
    if not mapped:
        raise InputError(f"Sample '{sample}' has no read on the reference. Check its files and --fasta.")
    inserts = reads.filter("proper")["insert"].abs().to_numpy()
    if not len(inserts):
        raise InputError(f"Sample '{sample}' has no properly paired reads, which the callers need. Give paired reads.")
    mismatch_rate = int(reads["mismatched"].sum()) / max(int(reads["compared"].sum()), 1)
    if mismatch_rate > MAX_MISMATCH_RATE:
        raise InputError(
            f"Sample '{sample}' differs from the reference at {mismatch_rate:.0%} of its bases, so it was aligned to "
            "another. Give that one as --fasta, or use --realign."
        )

    means = reads.select(
        pl.col("duplicate", "proper", "quality").mean(), bases=(pl.col("aligned") * pl.col("counted")).mean()
    ).row(0, named=True)
    densities = _reads_per_base(sampled.contigs)
    depth = float(np.median(list(densities.values()))) * means["bases"]
    mapped_fraction = mapped / (mapped + sampled.unmapped)
    low, insert, high = np.percentile(inserts, [16, 50, 84])
    inferred = infer_sex(densities)
    checks = {
        f"The depth is {depth:.1f}x. Callers miss many variants below {MIN_DEPTH}x.": depth < MIN_DEPTH,
        f"Only {mapped_fraction:.0%} of the reads are mapped.": mapped_fraction < MIN_MAPPED_FRACTION,
        f"Only {means['proper']:.0%} of the reads are properly paired.": means["proper"] < MIN_PROPER_FRACTION,
        f"The sheet says {sex}, but the depth of X says {inferred}.": sex and inferred not in (sex, "unknown"),
    }
    return ReadQc(
        sample=sample,
        reads=mapped + sampled.unmapped,
        mapped_share=round(mapped_fraction, 4),
        duplicate_share=round(means["duplicate"], 4),
        proper_pair_share=round(means["proper"], 4),
        depth=round(depth, 1),
        read_length_bp=round(np.median(reads["length"].to_numpy())),
        insert_size_bp=round(insert),
        insert_size_sd_bp=round((high - low) / 2),
        mapping_quality=round(means["quality"], 1),
        mismatch_rate=round(mismatch_rate, 4),
        sex=sex or inferred,
        inferred_sex=inferred,
        repairs=repairs,
        warnings=[warning for warning, failed in checks.items() if failed],
    )


def _reads_per_base(contigs: pl.DataFrame) -> dict[str, float]:
    """Of the long contigs with reads. Decoys, organelles and a missing chromosome say nothing about the depth."""
    long = contigs.filter(pl.col("mapped") > 0).filter(pl.col("length") >= pl.col("length").max() / 10)
    return {name: mapped / length for name, length, mapped in long.iter_rows()}


def infer_sex(depths: dict[str, float]) -> str:
    """From the depth of X against that of the long autosomes; unknown without both."""
    autosomes = [depth for name, depth in depths.items() if not is_sex_chromosome(name)]
    x = [depth for name, depth in depths.items() if contig_key(name) == "X"]
    ratio = x[0] / np.median(autosomes) if x and autosomes else 0
    return next((sex for sex, (low, high) in X_DEPTH_RATIOS.items() if low <= ratio <= high), "unknown")
