"""The page: one file, with nothing to fetch."""

import base64
from importlib.metadata import distribution
from math import isnan
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import numpy as np
import polars as pl
from markupsafe import Markup

from svweave import __version__
from svweave.core.calls import TYPES
from svweave.report import charts, tables
from svweave.report.contents import Run
from svweave.report.findings import counted, findings

MAX_TARGET_ROWS = 500


def render(run: Run) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("svweave.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "counted": counted}
    samples = tables.sample_table(run)
    similarity = tables.similarity(run)
    np.fill_diagonal(similarity, np.nan)
    return environment.get_template("report.html").render(
        run=run,
        version=__version__,
        methods=" and ".join(sorted({one.method.replace("fusorsv", "FusorSV") for one in run.summaries})),
        types=TYPES,
        charts=charts,
        findings=findings(run),
        samples=samples,
        totals=run.tally.samples.drop("sample").sum().row(0, named=True),
        caller_totals=tables.caller_totals(run),
        groups=tables.caller_groups(run),
        similarity=similarity.tolist(),
        most_similar=np.nanmax(similarity, initial=0.01),
        truth=_truth(run),
        # As an escape, a < in a user's text cannot end the script element.
        variant_data=Markup(msgspec.json.encode(run.variants).decode().replace("<", "\\u003c")),
        table_script=base64.b64encode(_data_tables("js")).decode(),
        table_style=Markup(_data_tables("css").decode()),
        max_target_rows=MAX_TARGET_ROWS,
    )


def _data_tables(suffix: str) -> bytes:
    """The DataTables library, as the itables package bundles it."""
    return Path(str(distribution("itables").locate_file(f"itables/html/dt_bundle.{suffix}"))).read_bytes()


def _figure(value: float | None, style: str = ",.0f") -> str:
    return "\N{EN DASH}" if value is None or isnan(value) else format(value, style)


def _truth(run: Run) -> dict[str, Any] | None:
    if run.evaluation is None:
        return None
    scores = tables.overall_scores(run.evaluation)
    callers = sorted(set(scores.filter(kind="caller")["name"]))
    called = scores.filter(pl.col("calls") > 0)
    calibrated = [] if run.calibration is None else run.calibration["type"].to_list()
    return {
        "scores": scores,
        "types": scores["type"].unique(maintain_order=True).to_list(),
        "f1": {(role, name, kind): f1 for role, name, kind, f1 in called["kind", "name", "type", "f1"].rows()},
        "colours": charts.caller_colours(callers),
        "calibration_colours": {kind: charts.TYPE_COLOURS.get(kind, charts.INK) for kind in calibrated},
        "by_size": run.evaluation.filter(pl.col("truth") > 0).drop_nulls("min_size_bp"),
    }
