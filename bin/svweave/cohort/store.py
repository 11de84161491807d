"""Every sample's calls and rejected candidates, set aside on disk and handed back a few contigs at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from svweave.cohort.inputs import Batch, SampleFile, check_distinct
from svweave.cohort.samples import SEXES, Samples
from svweave.core.contig_names import Contigs, agree_on_contigs, aliases, respell
from svweave.core.contigs import contig_key
from svweave.core.errors import InputError
from svweave.core.ploidy import FEMALE
from svweave.io.reference import Reference
from svweave.io.scratch import Block, Scratch

MIN_BLOCK_ROWS = 200
RUN_CALLS = 100_000  # So many that the cost of starting a table operation is small beside its work.


class CohortCalls:
    """A batch's rows on a large contig are a block. The rest wait for `deal`, which makes a block for each run."""

    def __init__(self, batches: Iterable[Batch], scratch: Scratch, reference: Reference | None) -> None:
        self._scratch = scratch
        self._waiting: list[tuple[bool, Block]] = []  # With whether the block is of accepted calls.
        self._blocks: dict[tuple[bool, str | int], list[Block]] = defaultdict(list)  # By contig key, or by run.
        self._runs: Sequence[Sequence[str]] = []
        self._sizes: Counter[str] = Counter()
        self._headers: dict[tuple[tuple[str, int | None], ...], Contigs] = {}
        self._tallies: list[pl.DataFrame] = []
        self._files: list[SampleFile] = []
        self.last_position = 0
        spellings: set[str] = set()
        for batch in batches:
            self._add(batch)
            spellings.update(batch.spellings)
        check_distinct(self._files)
        self.files = sorted(self._files, key=lambda file: file.name)
        self.contigs = _agreed_contigs(self.files, spellings, reference)
        self.count = self._sizes.total()
        self._column_of_file = pl.Series([file.name for file in self._files]).rank("ordinal") - 1

    @property
    def tally(self) -> pl.DataFrame:
        """`sex.tally_genotypes` of all calls."""
        return self._by_column(pl.concat(self._tallies))

    def _add(self, batch: Batch) -> None:
        sample = pl.col("sample") + len(self._files)
        for accepted, table in ((True, batch.calls), (False, batch.rejected)):
            large = table["chrom"].value_counts().filter(pl.col("count") >= MIN_BLOCK_ROWS, pl.col("chrom") != "Y")
            key = pl.when(pl.col("chrom").is_in(large["chrom"].implode()), pl.col("mate_chrom").is_null()).then("chrom")
            blocks = table.with_columns(sample, key=key).partition_by("key", as_dict=True, include_key=False)
            self._waiting.append((accepted, self._put(blocks.pop((None,), table.clear()))))
            for (name,), own in blocks.items():
                self._blocks[accepted, name].append(self._put(own))
        self._tallies.append(batch.tally.with_columns(sample))
        self._sizes.update(dict(batch.calls["chrom"].value_counts().rows()))
        self._sizes.update(dict.fromkeys(batch.calls["mate_chrom"].drop_nulls().unique(), 0))
        last = batch.calls.select(pl.max_horizontal("end", "mate_pos").max().fill_null(0)).item()
        self.last_position = max(self.last_position, last)
        # Thousands of files may each declare the same thousands of contigs, most often as one object.
        declared = {id(file.contigs): file.contigs for file in batch.files}
        shared = {key: self._headers.setdefault(tuple(own.items()), own) for key, own in declared.items()}
        self._files += [replace(file, contigs=shared[id(file.contigs)]) for file in batch.files]

    def runs(self, part: int, parts: int) -> list[list[str]]:
        """The contigs of one part (from 1), in runs to merge at once. Parts hold about equally many calls."""
        runs: list[list[str]] = []
        sizes, before, in_run = self._sizes.copy(), 0, RUN_CALLS + 1
        for name in self.contigs:
            if (size := sizes.pop(contig_key(name), None)) is None:
                continue
            if min((before + size // 2) * parts // self.count + 1, parts) == part:
                if in_run + size > RUN_CALLS:
                    runs.append([])
                    in_run = 0
                runs[-1].append(name)
                in_run += size
            before += size
        return runs

    def deal(self, runs: Sequence[Sequence[str]], samples: Samples) -> pl.DataFrame:
        """Give each run its calls; a translocation goes to both its sides. Return those left out, on a female's Y."""
        places = [(contig_key(name), number) for number, run in enumerate(runs) for name in run]
        keys, numbers = pl.DataFrame(places, {"key": pl.String, "run": pl.Int64}, orient="row")
        own_run, mate_run = (
            pl.col(side).replace_strict(keys, numbers, default=None) for side in ("chrom", "mate_chrom")
        )
        has_y = samples.ploidy.pars is not None and bool(aliases(["Y"], self.contigs))
        females = pl.Series((samples.sex_codes[self._column_of_file] == SEXES.index(FEMALE)) & has_y).arg_true()
        impossible = pl.col("sample").is_in(females.implode()) & pl.any_horizontal(
            pl.col("chrom", "mate_chrom").eq_missing("Y")
        )
        left_out, self._runs = [], runs
        for accepted, block in self._waiting:
            table = self._get(block).with_columns(run=own_run)
            if accepted:
                left_out.append(table.filter(impossible))
            table = table.filter(~impossible)
            mates = table.drop_nulls("mate_chrom").filter(mate_run.ne_missing(pl.col("run"))).with_columns(run=mate_run)
            dealt = pl.concat([table, mates]).drop_nulls("run")
            for (run,), own in dealt.partition_by("run", as_dict=True, include_key=False).items():
                self._blocks[accepted, run].append(self._put(own))
        self._no_calls = left_out[0].drop("run").clear()
        return self._by_column(pl.concat(left_out))

    def calls(self, run: int) -> pl.DataFrame:
        """Spelled as in `contigs`, with `sample` as an index of `files`."""
        return self._as_in_cohort([self._no_calls, *map(self._get, self._blocks_of(True, run))])

    def rejected(self, run: int) -> Iterator[pl.DataFrame]:
        """Like `calls`, but in pieces, since they are several times as many."""
        tables, rows = [], 0
        for table in map(self._get, self._blocks_of(False, run)):
            tables.append(table)
            if (rows := rows + len(table)) >= RUN_CALLS:
                yield self._as_in_cohort(tables)
                tables, rows = [], 0
        if tables:
            yield self._as_in_cohort(tables)

    def _blocks_of(self, accepted: bool, run: int) -> list[Block]:
        keys: list[str | int] = [run, *map(contig_key, self._runs[run])]
        return [block for key in keys for block in self._blocks.get((accepted, key), [])]

    def _as_in_cohort(self, tables: list[pl.DataFrame]) -> pl.DataFrame:
        return self._by_column(respell(pl.concat(tables, rechunk=True), self.contigs))

    def _by_column(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(sample=self._column_of_file.gather(table["sample"]))

    def _put(self, table: pl.DataFrame) -> Block:
        return self._scratch.put(table.write_ipc_stream(None).getvalue())

    def _get(self, block: Block) -> pl.DataFrame:
        return pl.read_ipc_stream(self._scratch.get(block))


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
