"""Everything that a report shows, read from a run's files and reduced to small tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
import polars as pl

from svweave.cohort.family_checks import check_families
from svweave.cohort.reader import read_header
from svweave.cohort.samples import Sex
from svweave.cohort.table import site_table
from svweave.core.calls import TYPES
from svweave.core.errors import InputError
from svweave.fusion import folder as fused
from svweave.io.tables import read_rows
from svweave.reads.qc import ReadQc
from svweave.report.variants import Variants

Shape = TypeVar("Shape")

BINS_PER_DECADE = 10
TALLIED = ("type", "size", "accepted", "probability", "expectation", "callers", "pass_callers")
MEASURES = ("precision", "recall", "f1")
# For each table: its text columns, and its numbers.
EVALUATION = ("kind", "name", "type", "size_bin"), ("min_size_bp", "samples", "truth", "calls", *MEASURES, "jaccard")
CALIBRATION = ("type",), ("calls", "mean_probability", "share_true")
DIAGNOSIS = ("model", "verdict", "reason"), ("distance", "mantel_r", "mantel_p")
SAMPLE_DIAGNOSIS = ("sample", "model", "verdict"), ()
ESTIMATES = ("caller",), ("calls", "verified", *(name + end for name in MEASURES for end in ("", "_low", "_high")))


@dataclass(frozen=True)
class CallerCounts:
    read: int
    kept: int
    dropped: dict[str, int]


@dataclass(frozen=True)
class Summary:
    sample: str
    version: str
    method: str
    model: str  # Its checksum.
    unknown_callers: list[str]
    callers: dict[str, CallerCounts]


@dataclass(frozen=True)
class FailedCaller:
    sample: str
    caller: str


@dataclass(frozen=True)
class Launch:
    """How the pipeline was started, and what it skipped."""

    parameters: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, Any] = field(default_factory=dict)
    failed_callers: list[FailedCaller] = field(default_factory=list)


@dataclass(frozen=True)
class Tally:
    """Fused calls, counted three ways."""

    # For each sample, its `rejected` candidates, and counts of accepted calls:
    # each of TYPES, `accepted`, `unscored`, `with_probability` and `expected_true`.
    samples: pl.DataFrame
    sizes: pl.DataFrame  # `type`, `accepted`, `bin` (null with no size) and `calls`.
    caller_sets: pl.DataFrame  # `callers`, `pass_callers`, `accepted` and `calls`.

    @classmethod
    def of(cls, path: Path) -> Self:
        events, accepted = fused.read_candidates(path, TALLIED), pl.col("accepted")
        probability = pl.col("probability").filter(accepted)
        totals = events.select(
            pl.lit(path.name.removesuffix(fused.VCF)).alias("sample"),
            *((accepted & (pl.col("type") == kind)).sum().alias(kind) for kind in TYPES),
            accepted=accepted.sum(),
            rejected=(~accepted).sum(),
            unscored=(accepted & pl.col("probability").is_null() & pl.col("expectation").is_null()).sum(),
            with_probability=probability.count(),
            expected_true=probability.sum(),
        )
        size_bin = (pl.col("size").clip(1).log10() * BINS_PER_DECADE).floor().cast(pl.Int64)
        sizes = events.group_by("type", "accepted", bin=size_bin).len("calls")
        return cls(totals, sizes, events.group_by("callers", "pass_callers", "accepted").len("calls"))

    @classmethod
    def pool(cls, tallies: Iterable[Self]) -> Self:
        def summed(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
            return pl.concat(tables).group_by(pl.exclude("calls")).agg(pl.col("calls").cast(pl.Int64).sum())

        each = list(tallies)
        samples = pl.concat(one.samples for one in each).cast({pl.UInt32: pl.Int64}).sort("sample")
        return cls(samples, summed(one.sizes for one in each), summed(one.caller_sets for one in each))


@dataclass(frozen=True)
class CohortSites:
    samples: int
    sites: pl.DataFrame  # From `site_table`.
    families: pl.DataFrame  # From `check_families`.
    contradicted_sexes: dict[str, Sex]


@dataclass(frozen=True)
class Run:
    """None stands for a file that was not given."""

    summaries: list[Summary]
    tally: Tally
    launch: Launch = field(default_factory=Launch)
    qc: Sequence[ReadQc] = ()
    cohort: CohortSites | None = None
    evaluation: pl.DataFrame | None = None
    calibration: pl.DataFrame | None = None
    diagnosis: pl.DataFrame | None = None
    sample_diagnosis: pl.DataFrame | None = None
    targets: pl.DataFrame | None = None
    estimates: pl.DataFrame | None = None
    variants: Variants | None = None
    plots: dict[int, str] = field(default_factory=dict)  # SVG, by the place of their variant in the list.

    @property
    def callers(self) -> list[str]:
        return sorted({name for summary in self.summaries for name in summary.callers})


def read_summaries(vcfs: Sequence[Path]) -> list[Summary]:
    return [read_json(path.with_name(path.name.removesuffix(fused.VCF) + fused.SUMMARY), Summary) for path in vcfs]


def read_qc(paths: Iterable[Path]) -> list[ReadQc]:
    files = [file for path in paths for file in (path.glob("*.qc.json") if path.is_dir() else [path])]
    return sorted((read_json(file, ReadQc) for file in files), key=lambda qc: qc.sample)


def read_json(path: Path, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not what the report expects ({error}). Give the file as it was written.") from None


def read_cohort(path: Path) -> CohortSites:
    header, sites = read_header(path), site_table(path)
    if sites["carriers"].has_nulls():
        raise InputError(f"{path}: a record has no INFO/CARRIERS. Give the output of `sv-weave cohort`.")
    contradicted = {name: sex for name, sex in header.sexes.items() if sex.contradicted}
    return CohortSites(len(header.samples), sites, check_families(path), contradicted)


def read_table(path: Path | None, columns: tuple[Sequence[str], Sequence[str]]) -> pl.DataFrame | None:
    if path is None:
        return None
    texts, numbers = columns
    names = [*texts, *numbers]
    rows = read_rows(path, names)
    table = pl.DataFrame([row.cells for row in rows], dict.fromkeys(names, pl.String))
    values = table.with_columns(pl.col(name).cast(pl.Float64, strict=False).fill_nan(None) for name in numbers)
    for name in numbers:
        if len(broken := (values[name].is_null() & (table[name] != "")).arg_true()):
            row = rows[broken[0]]
            raise InputError(
                f"{path}, line {row.line}: {name} is '{row.cells[name]}'. Give the file as it was written."
            )
    return values


def named_file(path: Path | None, name: str) -> Path | None:
    """A command's output, given as the file or as its folder."""
    return path / name if path and path.is_dir() else path


def beside(path: Path | None, name: str) -> Path | None:
    return path.with_name(name) if path and path.with_name(name).exists() else None
