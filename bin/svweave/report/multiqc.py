"""The run's figures as MultiQC custom content: one `*_mqc.json` file a section."""

from html import escape
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from svweave.core.calls import TYPES
from svweave.io.output import staged_folder
from svweave.report import tables
from svweave.report.charts import TYPE_COLOURS
from svweave.report.contents import MEASURES, Run
from svweave.report.findings import findings

PARENT = {"parent_id": "sv_weave", "parent_name": "sv-weave", "parent_description": "Fused structural variant calls."}
FILE_NAME = "sv_weave_{}_mqc.json"
FRACTION = {"min": 0, "max": 1, "format": "{:.2f}"}
COUNT = {"format": "{:,.0f}"}
QC_HEADERS = {
    "depth": {"title": "Depth", "suffix": "x"},
    "mapped_share": {"title": "Mapped", **FRACTION},
    "proper_pair_share": {"title": "Proper pairs", **FRACTION},
    "duplicate_share": {"title": "Duplicates", **FRACTION},
    "insert_size_bp": {"title": "Insert size", "suffix": " bp", **COUNT},
    "sex": {"title": "Sex"},
}


def write_multiqc(run: Run, folder: Path) -> None:
    sections = {name: section for name, section in _sections(run).items() if section["data"]}
    with staged_folder(folder) as partial:
        for name, section in sections.items():
            content = {"id": f"sv_weave_{name}", **PARENT, **section}
            (partial / FILE_NAME.format(name)).write_bytes(msgspec.json.encode(content))
        for earlier in folder.glob(FILE_NAME.format("*")):
            earlier.unlink()


def _sections(run: Run) -> dict[str, dict[str, Any]]:
    samples = tables.sample_table(run)
    general = {
        "accepted": {"title": "SVs", "description": "Accepted calls", **COUNT},
        "expected_precision": {"title": "Expected precision", "description": "Their mean probability", **FRACTION},
    }
    items = "".join(f"<li><b>{escape(one.title)}.</b> {escape(one.detail)}</li>" for one in findings(run))
    records = {escape(one.name): {"kept": one.kept, **dict(one.dropped)} for one in tables.caller_totals(run)}
    sections: dict[str, dict[str, Any]] = {
        "general": {"plot_type": "generalstats", "headers": general, "data": _by_name(samples["sample", *general])},
        "findings": {"section_name": "Findings", "plot_type": "html", "data": f"<ul>{items}</ul>"},
        "calls": _section("Accepted calls", "bargraph", _by_name(samples["sample", *TYPES]))
        | {"categories": {kind: {"color": colour} for kind, colour in TYPE_COLOURS.items()}},
        "records": _section("Records kept and dropped", "bargraph", records),
    }
    if run.qc:
        sections["qc"] = _table("Read QC", pl.DataFrame(run.qc)["sample", *QC_HEADERS], QC_HEADERS)
    measures = {name: {"title": name.capitalize(), **FRACTION} for name in MEASURES}
    if run.evaluation is not None:
        scores = tables.overall_scores(run.evaluation).select(
            pl.format("{} {}", "type", "name").alias("calls"), *MEASURES
        )
        sections["truth"] = _table("Accuracy against truth", scores, measures)
    if run.estimates is not None:
        headers = measures | {"recall": {"title": "Recall among candidates", **FRACTION}}
        sections["lab"] = _table("Estimates from the lab", run.estimates["caller", *MEASURES], headers)
    return sections


def _section(title: str, plot_type: str, data: dict[str, Any]) -> dict[str, Any]:
    plot = {"id": "sv_weave_" + title.lower().replace(" ", "_") + "_plot", "title": f"sv-weave: {title}"}
    return {"section_name": title, "plot_type": plot_type, "pconfig": plot, "data": data}


def _table(title: str, rows: pl.DataFrame, headers: dict[str, Any]) -> dict[str, Any]:
    section = _section(title, "table", _by_name(rows))
    section["pconfig"]["col1_header"] = rows.columns[0].capitalize()
    return section | {"headers": headers}


def _by_name(table: pl.DataFrame) -> dict[str, dict[str, Any]]:
    """Rows by their first cell, which MultiQC shows as HTML, without their empty cells."""
    return {
        escape(name): {key: cell for key, cell in zip(table.columns[1:], cells, strict=True) if cell is not None}
        for name, *cells in table.iter_rows()
    }
