"""A cohort's single-sample files: read in batches, set aside on disk, and handed back a few contigs at a time."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from svweave.callsets import filters
from svweave.callsets.call_files import read_calls
from svweave.callsets.fields import info_text, number
from svweave.callsets.records import Records, read_records
from svweave.cohort.merge import CARRIER_COLUMNS
from svweave.core.contig_names import Contigs, agree_on_contigs, respell, used_contigs
from svweave.core.contigs import contig_key, natural_order
from svweave.core.errors import InputError
from svweave.fusion.folder import fused_vcfs
from svweave.io.guard import protect
from svweave.io.reference import Reference
from svweave.io.scratch import Block, Scratch
from svweave.io.tables import read_text

NOT_PASS = "not PASS, or genotyped 0/0"
# Batches large enough that the cost of starting a table operation is small beside its work.
BATCH_BYTES = 8 << 20
BATCH_FILES = 200
RUN_CALLS = 100_000

logger = logging.getLogger(__name__)


def list_inputs(arguments: Sequence[Path], listing: Path | None) -> list[Path]:
    """The files named on the command line and in a list. A folder stands for its fused VCFs."""
    named = list(arguments)
    for line, text in enumerate(read_text(listing).splitlines() if listing else [], 1):
        if listing and (name := text.strip().strip('"')) and not name.startswith("#"):
            if not (path := listing.parent / name).exists() and not (path := Path(name)).exists():
                raise InputError(f"{listing}, line {line}: no file at {name}. Give one path a line, and nothing else.")
            named.append(path)
    if not named:
        raise InputError("no input. Name the samples' VCFs, a folder that `fuse` wrote, or a --list of paths.")
    protect(named)
    return sorted(file for path in named for file in (fused_vcfs(path) if path.is_dir() else [path]))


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
    counts: dict[str | None, int]  # Records by the reason for dropping them; None counts those kept.


@dataclass(frozen=True)
class Batch:
    files: list[SampleFile]
    # CARRIER_COLUMNS, and on request the `line`s of each call. `sample` is an index of `files`; contigs are keys.
    calls: pl.DataFrame
    dropped: pl.DataFrame  # `sample`, `line`, and why it was `dropped`.
    spellings: list[str]  # Of the contigs that calls use.


def read_batch(paths: Sequence[Path], reference: Reference | None, with_lines: bool) -> Batch:
    sources, rejected = _read_passing(paths)
    table = read_calls(sources)
    table = table.with_columns(dropped=pl.coalesce("dropped", pl.when(~pl.col("passed")).then(pl.lit(NOT_PASS))))
    spellings = used_contigs(table.select("chrom", "mate_chrom").filter(table["dropped"].is_null()))
    # The cohort's spelling and order are known only after the last file, so batches use keys, in natural order.
    lengths = reference.contigs if reference else dict.fromkeys(spellings)
    keys = dict(sorted(((contig_key(name), size) for name, size in lengths.items()), key=_by_name))
    # No size limit: a sample that calls a 50 bp site 49 bp still carries it. IDs must not decide between repeats.
    calls, table = filters.distinct_calls(table.with_columns(id=pl.lit(".")), keys, min_size_bp=1)
    calls = calls.with_columns(sample="source", probability=number(info_text("PROB")), callers=info_text("CALLERS"))
    calls = calls.select(CARRIER_COLUMNS.names())
    if with_lines:
        calls = calls.hstack(table.drop_nulls("call").group_by("call").agg("line").sort("call").drop("call"))
    fates = pl.concat([table.select("source", "line", "dropped"), *rejected]).rename({"source": "sample"})
    counts: list[dict[str | None, int]] = [{} for _ in paths]
    for sample, reason, count in fates.group_by("sample", "dropped").len().iter_rows():
        counts[sample][reason] = count
    return Batch(list(map(_sample_file, sources, counts)), calls, fates.drop_nulls("dropped"), spellings)


def _by_name(item: tuple[str, object]) -> tuple[list[str | int], str]:
    return natural_order(item[0]), item[0]


def _read_passing(paths: Sequence[Path]) -> tuple[list[Records], list[pl.DataFrame]]:
    """Most of a fused file is rejected candidates, which are not worth parsing: only their lines are kept."""
    sources, rejected = [], []
    for source, records in enumerate(map(read_records, paths)):
        table = records.table
        if failed := [name for name in table["filter"].unique() if name and name.upper() not in ("PASS", ".")]:
            fails = table["filter"].is_in(failed).fill_null(False)
            lines = table.select(pl.lit(source, pl.UInt32).alias("source"), "line", dropped=pl.lit(NOT_PASS))
            rejected.append(lines.filter(fails))
            table = table.filter(~fails)
        sources.append(replace(records, table=table))
    return sources, rejected


def _sample_file(records: Records, counts: dict[str | None, int]) -> SampleFile:
    if None not in counts and counts.keys() & {filters.UNKNOWN_CONTIG, filters.PAST_THE_END}:
        raise InputError(
            f"{records.path}: every record was dropped ({_describe_counts(counts)}). Check that the file and the "
            "reference belong together."
        )
    name = records.sample or records.path.name.removesuffix(".gz").removesuffix(".vcf").removesuffix(".bcf")
    if re.search(r"[\0\t\r\n]", name):  # It would end the header's line or its column early.
        raise InputError(f"{records.path}: the sample's name {name!r} holds a tab, line end or NUL. Rename it.")
    return SampleFile(name, records.path, records.contigs, counts)


def _describe_counts(counts: Mapping[str | None, int]) -> str:
    dropped = "".join(f"; {reason}: {counts[reason]:,}" for reason in sorted(filter(None, counts)))
    return f"read {sum(counts.values()):,}, kept {counts.get(None, 0):,}{dropped}"


def log_counts(samples: Sequence[SampleFile]) -> None:
    for file in samples:
        if file.counts and None not in file.counts:
            logger.warning(f"{file.path} has no call left ({_describe_counts(file.counts)}).")
    logger.info(f"Records: {_describe_counts(sum((Counter(file.counts) for file in samples), Counter()))}.")


class CohortCalls:
    """Every sample's calls, on disk by contig."""

    def __init__(self, batches: Iterable[Batch], scratch: Scratch, reference: Reference | None) -> None:
        self._scratch = scratch
        self._blocks: dict[str, list[Block]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()
        self._headers: dict[tuple[tuple[str, int | None], ...], Contigs] = {}
        self._files: dict[str, SampleFile] = {}
        self.last_position = 0
        spellings: set[str] = set()
        for batch in batches:
            self._add(batch)
            spellings.update(batch.spellings)
        self.samples = [self._files[name] for name in sorted(self._files)]
        self.contigs = _agreed_contigs(self.samples, spellings, reference)
        self.count = self._sizes.total()
        self._column_of_file = pl.Series(list(self._files)).rank("ordinal") - 1

    def _add(self, batch: Batch) -> None:
        calls = batch.calls.with_columns(pl.col("sample") + len(self._files))
        for (key,), own in calls.partition_by("chrom", as_dict=True).items():
            self._blocks[key].append(self._scratch.put(own.write_ipc_stream(None).getvalue()))
            self._sizes[key] += len(own)
        self.last_position = max(self.last_position, calls.select(pl.col("end").max().fill_null(0)).item())
        for file in batch.files:
            if other := self._files.get(file.name):
                raise InputError(
                    f"{file.path}: its sample '{file.name}' is also that of {other.path}. A cohort takes one file a "
                    "sample: fuse a sample's callers first, or rename it with `bcftools reheader --samples`."
                )
            # Thousands of files may each declare the same thousands of contigs.
            shared = self._headers.setdefault(tuple(file.contigs.items()), file.contigs)
            self._files[file.name] = replace(file, contigs=shared)

    def runs(self, part: int, parts: int) -> list[list[str]]:
        """The contigs of one part (from 1), in runs to merge at once. Parts hold about equally many calls."""
        runs: list[list[str]] = []
        sizes, before, in_run = self._sizes.copy(), 0, RUN_CALLS
        for key in map(contig_key, self.contigs):
            size = sizes.pop(key, 0)
            if size and (before + size // 2) * parts // self.count == part - 1:
                if in_run + size > RUN_CALLS:
                    runs.append([])
                    in_run = 0
                runs[-1].append(key)
                in_run += size
            before += size
        return runs

    def read(self, run: Sequence[str]) -> pl.DataFrame:
        """The calls on a run of contigs, spelled as in `contigs`, with `sample` as an index of `samples`."""
        calls = pl.concat(self._tables(run), rechunk=True)
        return respell(calls, self.contigs).with_columns(sample=self._column_of_file.gather(calls["sample"]))

    def _tables(self, run: Sequence[str]) -> Iterator[pl.DataFrame]:
        return (pl.read_ipc_stream(self._scratch.get(block)) for key in run for block in self._blocks[key])


def _agreed_contigs(samples: Sequence[SampleFile], spellings: Iterable[str], reference: Reference | None) -> Contigs:
    """The reference's contigs, or else those of the fullest header first. Files of another build are refused."""
    distinct = {id(file.contigs): file for file in reversed(samples) if file.contigs}.values()
    declared = [(file.path, file.contigs) for file in sorted(distinct, key=lambda f: (-len(f.contigs), f.name))]
    if reference:
        agree_on_contigs([(reference.path, reference.contigs), *declared], [])
        return reference.contigs
    for path, contigs in declared[1:]:
        if set(map(contig_key, contigs)).isdisjoint(map(contig_key, declared[0][1])):
            raise InputError(
                f"{path}: its contigs (such as {next(iter(contigs))}) are none of those in {declared[0][0]}. "
                "Rename them, or use files made against one reference."
            )
    return agree_on_contigs(declared, spellings)
