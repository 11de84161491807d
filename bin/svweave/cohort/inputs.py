"""A cohort's single-sample files, read in batches."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from svweave.callsets import filters
from svweave.callsets.columns import amend
from svweave.callsets.fields import info_text, number
from svweave.callsets.measures import margins
from svweave.callsets.records import Records
from svweave.cohort.alike_files import read_files
from svweave.cohort.merge import CARRIER_COLUMNS
from svweave.cohort.pedigree import some_of
from svweave.cohort.samples import Sex, sexes_in_header
from svweave.cohort.sex import tally_genotypes
from svweave.cohort.similar import PLACE
from svweave.core.contig_names import Contigs, respell, used_contigs
from svweave.core.contigs import contig_key, natural_order
from svweave.core.errors import InputError
from svweave.fusion.folder import CANDIDATES, VCF, fused_vcfs, read_candidates
from svweave.fusion.fused_vcf import PARTIAL_LINE
from svweave.io.guard import protect
from svweave.io.reference import Reference
from svweave.io.tables import read_text
from svweave.io.vcf_writer import MARGINS

NOT_PASS = "not PASS, or genotyped 0/0"
# Batches large enough that the cost of starting a table operation is small beside its work.
BATCH_BYTES = 8 << 20
BATCH_FILES = 200

logger = logging.getLogger(__name__)


def list_inputs(
    arguments: Sequence[Path], listing: Path | None, in_folder: Callable[[Path], Iterable[Path]] = fused_vcfs
) -> list[Path]:
    """The files named on the command line and in a list. A folder stands for its VCFs."""
    named = list(arguments)
    for line, text in enumerate(read_text(listing).splitlines() if listing else [], 1):
        if listing and (name := text.strip().strip('"')) and not name.startswith("#"):
            if not (path := listing.parent / name).exists() and not (path := Path(name)).exists():
                raise InputError(f"{listing}, line {line}: no file at {name}. Give one path a line, and nothing else.")
            named.append(path)
    if not named:
        raise InputError("no input. Name the samples' VCFs, their folder, or a --list of paths.")
    protect(paths := sorted(file for path in named for file in (in_folder(path) if path.is_dir() else [path])))
    return paths


def in_batches(paths: Iterable[Path]) -> list[list[Path]]:
    batches: list[list[Path]] = []
    size = BATCH_BYTES
    for path in paths:
        if size >= BATCH_BYTES or len(batches[-1]) == BATCH_FILES:
            batches.append([])
            size = 0
        batches[-1].append(path)
        size += path.stat().st_size
    return batches


@dataclass(frozen=True)
class SampleFile:
    name: str
    path: Path
    contigs: Contigs  # As declared.
    sex: Sex  # As the header states it.
    lacks_candidates: bool  # A fused VCF without the file that holds most of its rejected candidates.
    # Records by the reason for dropping them; None counts those kept.
    counts: dict[str | None, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """In each table, `sample` is an index of `files`, and contigs are keys."""

    files: list[SampleFile]
    calls: pl.DataFrame  # CARRIER_COLUMNS, and on request the `line`s of each call.
    rejected: pl.DataFrame  # `sample`, PLACE and `probability` of the candidates that failed a filter.
    tally: pl.DataFrame  # For inferring sex.
    dropped: pl.DataFrame  # `sample`, `line`, and why it was `dropped`.
    spellings: list[str]  # Of the contigs that calls use.


def read_batch(paths: Sequence[Path], reference: Reference | None, with_lines: bool) -> Batch:
    sources, table = read_files(paths)
    files = list(map(sample_file, sources))
    failed = ~pl.col("filter").is_in([name for name in table["filter"].unique() if name.upper() in ("PASS", ".")])
    probability = number(info_text("PROB")).alias("probability")
    rejected = [table.filter(failed, pl.col("dropped").is_null()).select(*PLACE, probability, sample="source")]
    for sample, (records, file) in enumerate(zip(sources, files, strict=True)):
        if PARTIAL_LINE in records.header and not file.lacks_candidates:
            events = read_candidates(file.path, [*PLACE, "probability", "accepted"])
            rejected.append(
                events.filter(~pl.col("accepted")).drop("accepted").with_columns(sample=pl.lit(sample, pl.UInt32))
            )
    not_pass = pl.when(failed | (~pl.col("passed") & pl.col("dropped").is_null())).then(pl.lit(NOT_PASS))
    table = table.with_columns(dropped=pl.coalesce(not_pass, "dropped"))

    spellings = used_contigs(table.select("chrom", "mate_chrom").filter(table["dropped"].is_null()))
    # The cohort's spelling and order are known only after the last file, so batches use keys. Their order decides
    # only which side of a translocation is the first.
    lengths = reference.contigs if reference else dict.fromkeys(spellings)
    keys = {contig_key(name): size for name, size in lengths.items()}
    joined = keys.keys() & map(contig_key, used_contigs(table.select("chrom", "mate_chrom").drop_nulls()))
    keys = dict.fromkeys(sorted(joined, key=lambda key: (natural_order(key), key))) | keys
    # No size limit: a sample that calls a 50 bp site 49 bp still carries it. IDs must not decide between repeats.
    calls, table = filters.distinct_calls(table.with_columns(id=pl.lit(".")), keys, min_size_bp=1)
    calls = with_margins(calls).with_columns(probability, sample="source", callers=info_text("CALLERS"))
    calls = calls.select(CARRIER_COLUMNS.names())
    if with_lines:
        calls = calls.hstack(table.drop_nulls("call").group_by("call").agg("line").sort("call").drop("call"))

    fates = table.select("line", "dropped", sample="source")
    counts: list[dict[str | None, int]] = [{} for _ in paths]
    for sample, reason, count in fates.group_by("sample", "dropped").len().iter_rows():
        counts[sample][reason] = count
    candidates = pl.concat(rejected)
    candidates = respell(candidates, set(map(contig_key, used_contigs(candidates))))
    files = list(map(_with_counts, files, counts))
    return Batch(files, calls, candidates, tally_genotypes(calls), fates.drop_nulls("dropped"), spellings)


def with_margins(calls: pl.DataFrame) -> pl.DataFrame:
    """Add MARGINS from CIPOS and CIEND: null for a precise call, and 0 for an imprecise one that states none."""
    calls = calls.with_columns(pl.lit(None, pl.Int32).alias(name) for name in MARGINS)
    return amend(calls, ~pl.col("precise"), lambda rows: margins(rows).fill_null(0))


def sample_file(records: Records) -> SampleFile:
    path = records.path
    name = records.sample or path.name.removesuffix(".gz").removesuffix(".vcf").removesuffix(".bcf")
    if re.search(r"[\0\t\r\n]", name):  # It would end the header's line or its column early.
        raise InputError(f"{path}: the sample's name {name!r} holds a tab, line end or NUL. Rename it.")
    candidates = path.with_name(path.name.removesuffix(VCF) + CANDIDATES)
    lacks_candidates = PARTIAL_LINE in records.header and not candidates.exists()
    return SampleFile(name, path, records.contigs, sexes_in_header(records.header).get(name, Sex()), lacks_candidates)


def _with_counts(file: SampleFile, counts: dict[str | None, int]) -> SampleFile:
    if None not in counts and counts.keys() & {filters.UNKNOWN_CONTIG, filters.PAST_THE_END}:
        raise InputError(
            f"{file.path}: every record was dropped ({_describe_counts(counts)}). Check that the file and the "
            "reference belong together."
        )
    return replace(file, counts=counts)


def check_distinct(files: Iterable[SampleFile]) -> None:
    seen: dict[str, SampleFile] = {}
    for file in files:
        if (other := seen.setdefault(file.name, file)) is not file:
            raise InputError(
                f"{file.path}: its sample '{file.name}' is also that of {other.path}. A cohort takes one file a "
                "sample: fuse a sample's callers first, or rename it with `bcftools reheader --samples`."
            )


def _describe_counts(counts: Mapping[str | None, int]) -> str:
    dropped = "".join(f"; {reason}: {counts[reason]:,}" for reason in sorted(filter(None, counts)))
    return f"read {sum(counts.values()):,}, kept {counts.get(None, 0):,}{dropped}"


def log_counts(samples: Sequence[SampleFile]) -> None:
    for file in samples:
        if file.counts and None not in file.counts:
            logger.warning(f"{file.path} has no call left ({_describe_counts(file.counts)}).")
    if lacking := [file.path.name for file in samples if file.lacks_candidates]:
        logger.warning(
            f"no <sample>{CANDIDATES} lies beside {some_of(lacking)}, so most rejected candidates are not seen, and "
            "more genotypes are 0/0. Keep the files that `fuse` wrote together."
        )
    logger.info(f"Records: {_describe_counts(sum((Counter(file.counts) for file in samples), Counter()))}.")
