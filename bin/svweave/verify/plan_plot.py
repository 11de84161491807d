"""The picture of a plan: what each budget buys under each strategy."""

from pathlib import Path

import polars as pl

from svweave.io.output import staged

ERROR_TICKS = (0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2)
PANELS = {
    "f1_rmse": "sv-weave's estimate",
    "valection_f1_rmse": "Valection's default",
    "weighted_f1_rmse": "Valection's weighted",
}


def write_plan_plot(plan: pl.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    errors = plan.group_by("strategy", "budget", maintain_order=True).agg(pl.col(list(PANELS)).pow(2).mean().sqrt())
    budgets = errors["budget"].unique().sort().to_list()
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (column, title) in zip(panels, PANELS.items(), strict=True):
        for (strategy,), line in errors.group_by("strategy", maintain_order=True):
            emphasis = {"color": "black", "linewidth": 2.5} if strategy == "stratified" else {}
            axes.plot(line["budget"], line[column], marker="o", markersize=4, label=strategy, **emphasis)
        axes.set(title=title, xlabel="Assays", xscale="log")
        axes.set_xticks(budgets, map(str, budgets))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_yscale("symlog", linthresh=ERROR_TICKS[1], linscale=0.2)  # Verifying everything has no error.
    panels[0].set_yticks(ERROR_TICKS, map(str, ERROR_TICKS))
    panels[0].set(ylabel="Error of a caller's F1 (root mean square)", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    with staged(path) as partial:
        figure.savefig(partial, dpi=150)
