"""Tie target lists to the populations that they were drawn from: by their own `counts`, or else by the calls."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from svweave.core.errors import InputError
from svweave.verify.candidates import CELL, Candidates, Flags, add_counts, count_cells, with_cells
from svweave.verify.limits import Limits, check_limits, within
from svweave.verify.population import Checksum, fingerprint, read_counts, samples_drawn_from
from svweave.verify.source import Source, as_source, not_found, place, rows_by_name, samples_of
from svweave.verify.targets import FIRST_FORMAT
from svweave.verify.weights import DESIGN_COLUMNS, check_balance

DRAW = ("round", "limits", "population", "strategy", "seed")


@dataclass(frozen=True)
class Rounds:
    candidates: Candidates
    targets: pl.DataFrame  # With their `cell`, a `row` that numbers the distinct calls, and the number of their `draw`.
    populations: list[Flags]  # For each draw, the cells within its limits.
    recorded: bool = True  # Whether the targets have DESIGN_COLUMNS.
    notes: tuple[str, ...] = ()


def rounds_of(targets: pl.DataFrame, source: Source | None, known: pl.DataFrame | None) -> Rounds:
    incomplete = targets.filter(pl.any_horizontal(pl.col(DESIGN_COLUMNS).is_null()))
    if 0 < len(incomplete) < len(targets):
        raise InputError(
            f"{place(incomplete)}this target lacks some of {', '.join(DESIGN_COLUMNS)}, which others have. "
            "Restore them; if the call was added by hand, delete its row, since it is no part of the draw."
        )
    if len(incomplete):
        return _unrecorded(targets.with_columns(draw=0), _needed(source, targets))
    # A spreadsheet counts up when a cell is dragged down, which would make each target a draw of its own.
    if len(lone := targets.filter(pl.len().over(DRAW) == 1, pl.len().over(DRAW[:-1]) > 1)):
        raise InputError(
            f"{place(lone)}no other target of this round has the seed '{lone['seed'][0] or ''}'. Restore it."
        )
    targets = targets.with_columns(draw=pl.struct(DRAW).rank("dense").cast(pl.Int64) - 1)
    draws = targets.sort("draw", maintain_order=True).partition_by("draw")
    # A folder may have been fused again since. Text, or a folder of other samples, is checked against the list.
    same_samples = source is None or (source.fused and samples_of(targets, source.fused).is_in(source.samples).any())
    return (same_samples and _from_counts(draws)) or _from_kept_calls(draws, _needed(source, targets), known)


def _from_counts(draws: list[pl.DataFrame]) -> Rounds | None:
    """None unless every round holds the counts of one and the same population."""
    stored = [one for drawn in draws if (one := read_counts(drawn["counts"]))]
    targets = pl.concat(draws)
    if len(stored) < len(draws) or any(one[0] != stored[0][0] for one in stored):
        return None
    candidates = stored[0][0].candidates()
    if not targets.select(pl.col("call").str.ends_with(":" + pl.col("id")).all()).item():
        return None
    # In text, a spreadsheet may have rewritten two calls alike, but not their labels.
    name = pl.col("call") if candidates.fused else pl.coalesce("target", "call")
    targets = targets.with_columns(cell=pl.concat(one[1] for one in stored), row=name.rank("dense").cast(pl.Int64) - 1)
    note = "The figures describe the calls as they were when the list was drawn, by the counts that it holds."
    return Rounds(candidates, targets, [np.ones(len(candidates.cells), bool)] * len(draws), notes=(note,))


def _needed(source: Source | None, targets: pl.DataFrame) -> Source:
    if source is None:
        raise InputError(
            f"{place(targets)}this needs --calls, the input that `select` drew from. A list can do without only if "
            "its rows and their counts column are as release 0.2 or later wrote them, and if its rounds share their "
            "calls and limits; such rounds can also be estimated one at a time."
        )
    return source


def _from_kept_calls(draws: list[pl.DataFrame], source: Source, known: pl.DataFrame | None) -> Rounds:
    try:
        return _from_calls(draws, source, known)
    except InputError:
        for path in source.replaced:
            with suppress(InputError):
                rounds = _from_calls(draws, as_source(path), known)
                note = (
                    f"The samples were fused again since the draw. The figures describe the earlier calls, in {path}."
                )
                return replace(rounds, notes=(note, *rounds.notes))
        raise


def _from_calls(draws: list[pl.DataFrame], source: Source, known: pl.DataFrame | None) -> Rounds:
    limits = [Limits.decode(drawn["limits"][0]) for drawn in draws]
    for own in limits:
        check_limits(own, source)
    checksums = list(
        source.map(lambda _, calls: [Checksum.of(calls.filter(within(calls, own, known))) for own in limits])
    )
    samples = [
        _samples(drawn, source, dict(zip(source.samples, parts, strict=True)))
        for drawn, parts in zip(draws, zip(*checksums, strict=True), strict=True)
    ]
    targets = pl.concat(draws)
    exact = FIRST_FORMAT in targets["format"]
    candidates, targets, populations, _ = _count(targets, source, list(zip(limits, samples, strict=True)), known, exact)
    added = len(set(source.samples).difference(*samples))
    note = f"The estimates leave out the {added} of {len(source.samples)} samples that were added after the draw."
    return Rounds(candidates, targets, populations, notes=(note,) if added else ())


def _samples(drawn: pl.DataFrame, source: Source, parts: dict[str, Checksum]) -> set[str]:
    stated, stored = drawn["population"][0], read_counts(drawn["counts"])
    likely = [parts.keys(), set(stored[0].samples) if stored else source.fused_by_first_release]
    if (samples := samples_drawn_from(stated, parts, set(samples_of(drawn, source.fused)), likely)) is None:
        raise InputError(
            f"{place(drawn)}drawn from '{stated}', but the input gives '{fingerprint(parts.values())}'. Give the "
            "input, and any known set, that `select` was given: a draw says nothing of calls that were not there."
        )
    return set(samples)


def _unrecorded(targets: pl.DataFrame, source: Source) -> Rounds:
    """The default limits are assumed if every target meets them, and otherwise none."""
    samples = set(source.samples)
    for limits in (Limits(designable=source.fused), Limits()):
        exact = not limits.designable or source.fused_by_first_release == samples
        candidates, found, populations, sizes = _count(targets, source, [(limits, samples)], None, exact)
        if populations[0][found["cell"].to_numpy()].all():
            break
    absent = ~np.isin(source.samples, samples_of(targets, source.fused).to_list())
    check_balance("sample", np.zeros(absent.sum()), np.array(sizes)[absent] * len(targets) / sum(sizes))
    return Rounds(candidates, found, populations, recorded=False)


def _count(
    targets: pl.DataFrame,
    source: Source,
    populations: list[tuple[Limits, set[str]]],
    known: pl.DataFrame | None,
    exact: bool,
) -> tuple[Candidates, pl.DataFrame, list[Flags], list[int]]:
    """The cells, the targets with their `cell` and `row`, the cells of each population, and each sample's calls."""
    targets = targets.with_columns(samples_of(targets, source.fused)).drop("callers", "accepted")
    flags = {f"in_{number}": population for number, population in enumerate(populations)}
    found: list[pl.DataFrame] = []
    sizes: list[int] = []

    def count(name: str, calls: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        inside = {flag: within(calls, own, known) & (name in samples) for flag, (own, samples) in flags.items()}
        calls, own = with_cells(calls, exact).with_columns(**inside), targets.filter(sample=name)
        rows = rows_by_name(calls, own)
        return count_cells(calls, *flags), own.with_columns(*calls.select(pl.col(*CELL, *flags).gather(rows)), row=rows)

    def counts() -> Iterator[pl.DataFrame]:
        for cells, own in source.map(count, wanted):
            found.append(own.drop_nulls("row"))
            sizes.append(int(cells["count"].sum()))
            yield cells

    wanted = set().union(*(samples for _, samples in populations))
    cells = add_counts(counts(), *flags) if wanted else pl.DataFrame()
    if len(located := pl.concat(found) if found else targets.clear()) < len(targets):
        raise not_found(targets.join(located, ["call", "target"], "anti", nulls_equal=True), len(targets))
    numbered = cells.drop("count").with_row_index("cell")
    located = located.join(numbered, [*CELL, *flags], nulls_equal=True, maintain_order="left")
    located = located.with_columns(row=pl.struct("sample", "row").rank("dense").cast(pl.Int64) - 1)
    return Candidates.of(cells), located, [cells[flag].to_numpy() for flag in flags], sizes
