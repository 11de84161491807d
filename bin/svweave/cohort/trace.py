"""The table that ties each input record to its cohort site, or to the reason why it has none."""

from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import polars as pl

from svweave.cohort.inputs import Batch, SampleFile
from svweave.cohort.merge import Cohort
from svweave.io.output import inert
from svweave.io.vcf_writer import as_lines


class Trace:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        file.write(b"sample\tline\tsite\tdropped\n")

    def with_dropped(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass the batches on, having listed their dropped records."""
        for batch in batches:
            self._write(batch.dropped.with_columns(site=None), batch.files)
            yield batch

    def add_dropped(self, calls: pl.DataFrame, reason: str, samples: Sequence[SampleFile]) -> None:
        self._write(calls.with_columns(site=None, dropped=pl.lit(reason)).explode("line", empty_as_null=False), samples)

    def add_carriers(self, cohort: Cohort, contigs: Sequence[str], samples: Sequence[SampleFile]) -> None:
        """A translocation is listed with the contig of its first side."""
        sites = cohort.sites.select("chrom", site="id", dropped=None)[cohort.carriers["site"]]
        carriers = cohort.carriers.select("sample", "line").hstack(sites).filter(pl.col("chrom").is_in(contigs))
        self._write(carriers.explode("line", empty_as_null=False), samples)

    def _write(self, rows: pl.DataFrame, samples: Sequence[SampleFile]) -> None:
        rows = rows.select("sample", "line", "site", "dropped").sort("sample", "line")
        names = pl.Series([file.name for file in samples]).gather(rows["sample"])
        self._file.write(as_lines(inert(rows.with_columns(sample=names))))
