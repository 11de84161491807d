"""The picture of a variant's reads, a row for each sample, after samplot (Belyeu et al. 2021)."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from svweave.report import read_evidence as evidence
from svweave.report.charts import FAINT, INK, MUTED, REJECTED, TYPE_COLOURS, WIDE, size_label
from svweave.report.read_evidence import Link, Panel, View

COLOURS = {
    evidence.CONCORDANT: "#7d8ba1",
    evidence.DELETION: TYPE_COLOURS["DEL"],
    evidence.DUPLICATION: TYPE_COLOURS["DUP"],
    evidence.INVERSION: TYPE_COLOURS["INV"],
    evidence.INSERTION: TYPE_COLOURS["INS"],
    evidence.OTHER_CONTIG: TYPE_COLOURS["TRA"],
}
PAIR = {"marker": "s", "markersize": 2.5, "linewidth": 0.5, "linestyle": "-"}
SPLIT = {"marker": "o", "markersize": 3.5, "linewidth": 0.9, "linestyle": ":", "markerfacecolor": "white"}
ROW_INCHES, TOP_INCHES, BOTTOM_INCHES = 1.45, 0.65, 0.65


def draw_reads(panels: Sequence[Panel]) -> Figure:
    """The panels are of one locus, and share their scales so that the samples can be compared."""
    locus, height = panels[0].locus, ROW_INCHES * len(panels) + TOP_INCHES + BOTTOM_INCHES
    figure = Figure((WIDE, height), layout="none")  # type: ignore[arg-type]
    margins = {"left": 0.07, "right": 0.94, "top": 1 - TOP_INCHES / height, "bottom": BOTTOM_INCHES / height}
    grid = figure.subplots(
        len(panels), len(locus.sides), squeeze=False, gridspec_kw=margins | {"hspace": 0.3, "wspace": 0.3}
    )
    views = [view for panel in panels for view in panel.views]
    top_depth = 1.3 * max(np.percentile(view.all_depth or [0], 97) for view in views) or 1
    spans = [link.end - link.start for view in views for link in view.links if _fits(link, view)]
    top_span = 1.15 * max([*spans, 500])
    for panel, row in zip(panels, grid, strict=True):
        for (chrom, start, end), view, axes in zip(locus.sides, panel.views, row, strict=True):
            _draw_depth(axes, view, top_depth)
            _draw_links(axes.twinx(), view, top_span)
            axes.vlines(sorted({start, end}), 0, top_depth, INK, "dashed", linewidth=0.7)
            axes.set_xlabel(chrom if panel is panels[-1] else "", labelpad=2)
            axes.tick_params(labelbottom=panel is panels[-1])
        row[0].set_title(panel.sample + (f" ({panel.role})" if panel.role else ""), pad=3)
    place = " to ".join(
        f"{chrom}:{start:,}" + (f"-{end:,}" if end > start else "") for chrom, start, end in locus.sides
    )
    size = size_label(locus.end - locus.start) if locus.end > locus.start else ""
    title = "  ".join(filter(None, (locus.id, locus.type, size, place)))
    figure.text(margins["left"], 1 - 0.25 / height, title, fontsize=10.5, fontweight="bold")
    handles = [
        Patch(color=REJECTED, label="depth"),
        Patch(color=FAINT, label="ambiguous reads"),
        Line2D([], [], color=MUTED, label="pair", **PAIR),  # type: ignore[arg-type]
        Line2D([], [], color=MUTED, label="split read", **SPLIT),  # type: ignore[arg-type]
        *(Line2D([], [], color=colour, linewidth=2.5, label=kind) for kind, colour in COLOURS.items()),
    ]
    figure.legend(
        handles=handles, loc="lower center", ncols=len(handles), frameon=False, borderpad=0, columnspacing=1.4
    )
    return figure


def _fits(link: Link, view: View) -> bool:
    """A pair that reaches far outside would flatten the rest, so it sets no scale and is drawn at the top."""
    return link.end - link.start <= 1.5 * (view.end - view.start)


def _draw_depth(axes: Axes, view: View, top: float) -> None:
    for depth, colour in ((view.all_depth, FAINT), (view.depth, REJECTED)):
        if depth:
            axes.stairs(depth, np.linspace(view.start, view.end, len(depth) + 1), fill=True, color=colour, linewidth=0)
    if not any(view.all_depth):
        axes.text(0.25, 0.5, "No reads here", color=MUTED, ha="center", transform=axes.transAxes)
    axes.set(xlim=(view.start, view.end), ylim=(0, top), ylabel="Depth")
    axes.grid(visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))


def _draw_links(axes: Axes, view: View, top: float) -> None:
    """Each link lies at the height of its span. Those with one end here are spread out, to be counted."""
    rng = np.random.default_rng(0)
    for kind, colour in COLOURS.items():
        for split, style in ((False, PAIR), (True, SPLIT)):
            own = [link for link in view.links if (link.kind, link.split) == (kind, split)]
            if own:
                starts, ends = np.array([(link.start, link.end) for link in own], float).T
                heights = np.where(ends > starts, np.minimum(ends - starts, 0.95 * top), 0.75 * top)
                heights += top * rng.uniform(-1, 1, len(own)) * np.where(ends > starts, 0.04 * split, 0.2)
                points = np.c_[starts, ends, starts * np.nan].ravel(), np.repeat(heights, 3)
                axes.plot(*points, color=colour, alpha=0.45 if kind == evidence.CONCORDANT else 0.85, **style)  # type: ignore[arg-type]
    axes.set(xlim=(view.start, view.end), ylim=(0, top), ylabel="Span")
    axes.grid(visible=False)
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda size, _: size_label(size) if size else ""))
