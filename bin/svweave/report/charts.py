"""The report's charts, as SVG whose labels stay text. None grows with the number of samples."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import ParamSpec

import matplotlib as mpl
import numpy as np
import polars as pl
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from svweave.core.calls import SIZED_TYPES, TYPES
from svweave.io.output import staged
from svweave.report.contents import BINS_PER_DECADE, MEASURES, CohortSites

Arguments = ParamSpec("Arguments")

INK, MUTED, FAINT, ACCENT = "#17233b", "#5d6a80", "#e3e8ef", "#0f766e"
REJECTED = "#b9c2cf"
TYPE_COLOURS = dict(zip(TYPES, ("#e2614b", "#2f7fc1", "#e9a820", "#2aa184", "#8e6bbf"), strict=True))
CALLER_COLOURS = ("#2f7fc1", "#e2614b", "#2aa184", "#e9a820", "#8e6bbf", "#d26fa6", "#63bfe0", "#96713f", "#8aa52d")
WIDE, HALF = 11.0, 5.4  # Inches. The page shows about 100 pixels an inch.
MAX_BARS = 24
MAX_LEVEL_CHARACTERS = 130  # Of labels side by side under a wide chart.
MAX_LABEL = 22
MIN_CALIBRATION_CALLS = 10
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "sv-weave",
    "text.parse_math": False,
    "font.size": 8.5,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.wspace": 0.06,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.edgecolor": REJECTED,
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "text.color": INK,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.spines.left"), False),
    **dict.fromkeys(("axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), MUTED),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
}


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # In SVG, the browser draws the text in its own fonts.
        yield


def save(draw: Callable[[], Figure], path: Path) -> None:
    with _styled(), staged(path) as partial:
        draw().savefig(partial, dpi=130)


def chart(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    @wraps(draw)
    def as_svg(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Markup:
        text = io.StringIO()
        with _styled():
            metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*arguments, **keywords).savefig(text, format="svg", transparent=True, metadata=metadata)
        return Markup(text.getvalue()[text.getvalue().index("<svg") :])

    return as_svg


def caller_colours(callers: Sequence[str]) -> dict[str, str]:
    return dict(zip(callers, cycle(CALLER_COLOURS)))


def size_label(size_bp: float) -> str:
    unit, scale = ("Mb", 1e6) if size_bp >= 1e6 else ("kb", 1e3) if size_bp >= 1e3 else ("bp", 1)
    return f"{size_bp / scale:.3g} {unit}"


def _short(names: Sequence[str] | pl.Series) -> list[str]:
    """Both ends stay, since names often share a prefix."""
    return [
        name if len(name) <= MAX_LABEL else f"{name[: MAX_LABEL // 2]}…{name[1 - MAX_LABEL // 2 :]}" for name in names
    ]


def _panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDE, height))
    return figure, list(figure.subplots(1, count, squeeze=False, sharey=True)[0])


def _count_axis(axes: Axes, label: str) -> None:
    axes.grid(visible=False, axis="x")
    axes.set(ylabel=label, ylim=(0, max(axes.get_ylim()[1], 1)))
    axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.0f}")


def _size_axis(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: size_label(size)))
    axes.xaxis.set_minor_locator(NullLocator())


def _stack(axes: Axes, edges: np.ndarray, layers: Mapping[str, np.ndarray]) -> None:
    """Stacked steps, by colour: one path a layer however many steps there are."""
    floor = np.zeros(len(edges) - 1)
    for colour, heights in layers.items():
        axes.stairs(floor + heights, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        floor = floor + heights


def _stack_bars(axes: Axes, labels: Sequence[str], layers: Mapping[str, np.ndarray]) -> None:
    places, floor = np.arange(len(labels)), np.zeros(len(labels))
    for colour, heights in layers.items():
        axes.bar(places, heights, 0.7, bottom=floor, color=colour)
        floor = floor + heights
    if len(labels) * max(map(len, labels)) > MAX_LEVEL_CHARACTERS:
        axes.set_xticks(places, labels, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(places, labels)
    spare = max(8 - len(labels), 0) / 2  # Keeps a few bars from growing wide.
    axes.set(xlim=(-0.6 - spare, len(labels) - 0.4 + spare), ylim=(0, floor.max() * 1.05 or 1))


def _size_counts(sizes: pl.DataFrame, groups: Mapping[str, pl.Expr]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Edges in bp, from the smallest call to 10 kb at least, and each group's calls between them."""
    sized = sizes.drop_nulls("bin")
    bins = np.arange(min(sized["bin"], default=BINS_PER_DECADE), max([*sized["bin"], 4 * BINS_PER_DECADE]) + 2)
    counts = {
        name: np.histogram(own["bin"].to_numpy(), bins, weights=own["calls"].to_numpy())[0]
        for name, own in zip(groups, map(sized.filter, groups.values()), strict=True)
    }
    return 10 ** (bins / BINS_PER_DECADE), counts


@chart
def accepted_sizes(sizes: pl.DataFrame) -> Figure:
    figure = Figure((HALF, 3.1))
    axes = figure.subplots()
    groups = {TYPE_COLOURS[kind]: pl.col("type") == kind for kind in SIZED_TYPES}
    _stack(axes, *_size_counts(sizes.filter("accepted"), groups))
    _size_axis(axes)
    _count_axis(axes, "Calls")
    return figure


@chart
def sizes_by_type(sizes: pl.DataFrame) -> Figure:
    figure = Figure((WIDE, 3.3))
    columns = figure.subplots(2, len(SIZED_TYPES), sharex="col", height_ratios=(3, 2)).T
    for kind, panels in zip(SIZED_TYPES, columns, strict=True):
        groups = {TYPE_COLOURS[kind]: pl.col("accepted"), REJECTED: ~pl.col("accepted")}
        edges, counts = _size_counts(sizes.filter(type=kind), groups)
        for axes, colour, label in zip(panels, groups, ("Accepted", "Rejected"), strict=True):
            _stack(axes, edges, {colour: counts[colour]})
            _size_axis(axes)
            _count_axis(axes, label if kind == SIZED_TYPES[0] else "")
        panels[0].set_title(kind)
    return figure


@chart
def calls_by_sample(samples: pl.DataFrame) -> Figure:
    figure, (axes,) = _panels(1, 2.5)
    samples = samples.sort("accepted", "sample")
    layers = {colour: samples[kind].to_numpy() for kind, colour in TYPE_COLOURS.items()}
    if len(samples) <= MAX_BARS:
        _stack_bars(axes, _short(samples["sample"]), layers)
    else:
        _stack(axes, np.arange(len(samples) + 1), layers)
        axes.set(xlabel="Samples, from fewest calls to most", xlim=(0, len(samples)))
    _count_axis(axes, "Accepted calls")
    return figure


@chart
def upset(groups: pl.DataFrame, callers: Sequence[str]) -> Figure:
    groups, heights = groups.head(MAX_BARS), (1.9, 0.6, 0.21 * len(callers))
    figure = Figure((WIDE, sum(heights) + 0.3))
    bars, fractions, dots = figure.subplots(3, sharex=True, height_ratios=heights)
    places, accepted = np.arange(len(groups)), groups["accepted"].to_numpy()
    bars.bar_label(bars.bar(places, accepted, 0.7, color=ACCENT), fmt="{:,.0f}", fontsize=7, padding=2, color=MUTED)
    bars.margins(y=0.12)
    _count_axis(bars, "Accepted calls")
    fractions.bar(places, 1, 0.7, color=FAINT)
    fractions.bar(places, accepted / (accepted + groups["rejected"].to_numpy()), 0.7, color=ACCENT, alpha=0.55)
    fractions.set_yticks([0.5], ["Fraction accepted"])
    for place, members in enumerate(groups["callers"].to_list()):
        rows = [row for row, name in enumerate(callers) if name in members]
        dots.plot([place] * len(callers), range(len(callers)), "o", color=FAINT, markersize=7)
        dots.plot([place] * len(rows), rows, "o-", color=INK, markersize=7, linewidth=1.5)
    dots.set(xticks=[], xlim=(-0.6, max(len(groups), 8) - 0.4), ylim=(len(callers) - 0.5, -0.5))
    dots.set_yticks(range(len(callers)), _short(callers))
    for axes in (fractions, dots):
        axes.grid(visible=False)
        axes.spines["bottom"].set_visible(False)
    return figure


@chart
def carrier_spectrum(cohort: CohortSites) -> Figure:
    figure, (axes,) = _panels(1, 2.3)
    doublings = 2 ** np.arange(cohort.samples.bit_length())
    lows = np.arange(1, cohort.samples + 1) if cohort.samples <= MAX_BARS else doublings
    edges = np.r_[lows, cohort.samples + 1]
    labels = [f"{low}" if low == high else f"{low} to {high}" for low, high in zip(lows, edges[1:] - 1, strict=True)]
    layers = {
        colour: np.histogram(cohort.sites.filter(type=kind)["carriers"].to_numpy(), edges)[0]
        for kind, colour in TYPE_COLOURS.items()
    }
    _stack_bars(axes, labels, layers)
    _count_axis(axes, "Sites")
    axes.set_xlabel("Samples that carry the site")
    return figure


@chart
def precision_against_recall(scores: pl.DataFrame, colours: Mapping[str, str]) -> Figure:
    by_type = scores.partition_by("type", as_dict=True)
    figure, panels = _panels(len(by_type), 3.0)
    for ((kind,), own), axes in zip(by_type.items(), panels, strict=True):
        for f1 in (0.2, 0.4, 0.6, 0.8):
            recall = np.linspace(f1 / (2 - f1), 1, 60)
            axes.plot(recall, f1 * recall / (2 * recall - f1), color=FAINT, linewidth=0.9, zorder=1)
        for row in own.drop_nulls(["precision", "recall"]).sort("kind").iter_rows(named=True):
            marker, size, colour = ("*", 15, INK) if row["kind"] == "fusion" else ("o", 8, colours[row["name"]])
            axes.plot(row["recall"], row["precision"], marker, ms=size, color=colour, mec="white", mew=0.7)
        axes.set(title=kind, xlabel="Recall", xlim=(-0.04, 1.05), ylim=(-0.04, 1.05))
        axes.grid(visible=False)
        axes.spines["left"].set_visible(True)
    panels[0].set_ylabel("Precision")
    return figure


@chart
def jaccard_by_size(evaluation: pl.DataFrame, colours: Mapping[str, str]) -> Figure:
    by_type = evaluation.partition_by("type", as_dict=True)
    figure, panels = _panels(len(by_type), 2.5)
    for ((kind,), own), axes in zip(by_type.items(), panels, strict=True):
        for (role, name), line in own.sort("kind", "min_size_bp").partition_by("kind", "name", as_dict=True).items():
            colour, width = (INK, 2.2) if role == "fusion" else (colours[name], 1)
            if line["calls"].sum():
                axes.plot(line["min_size_bp"], line["jaccard"], ".-", color=colour, linewidth=width, markersize=4)
        axes.set(
            title=kind, xlabel="Start of size bin", xlim=(40, max(*own["min_size_bp"], 1000) * 1.3), ylim=(-0.03, 1.03)
        )
        _size_axis(axes)
    panels[0].set_ylabel("Jaccard")
    return figure


@chart
def calibration(bins: pl.DataFrame) -> Figure:
    figure = Figure((HALF, 3.2))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color=REJECTED, linewidth=1)
    filled = bins.filter(pl.col("calls") >= MIN_CALIBRATION_CALLS)
    for (kind,), own in filled.reverse().partition_by("type", as_dict=True).items():
        colour = TYPE_COLOURS.get(kind, INK)
        axes.plot(own["mean_probability"], own["share_true"], color=colour, linewidth=2 if kind == "all" else 0.8)
        axes.scatter(own["mean_probability"], own["share_true"], 3 + 9 * own["calls"].log10(), colour, zorder=3)
    axes.set(xlabel="Probability given", ylabel="Fraction that was true")
    return figure


@chart
def intervals(estimates: pl.DataFrame) -> Figure:
    figure, panels = _panels(len(MEASURES), 0.8 + 0.25 * len(estimates))
    rows = np.arange(len(estimates))
    colours = [ACCENT if name == "fusion" else MUTED for name in estimates["caller"]]
    for measure, title, axes in zip(MEASURES, ("Precision", "Recall among candidates", "F1"), panels, strict=True):
        low, value, high = (estimates[measure + end].to_numpy() for end in ("_low", "", "_high"))
        axes.hlines(rows, low, high, colours, linewidth=5, alpha=0.3)
        axes.scatter(value, rows, 24, colours)
        axes.set(title=title, xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5))
        axes.grid(visible=False, axis="y")
    panels[0].set_yticks(rows, _short(estimates["caller"]))
    return figure
