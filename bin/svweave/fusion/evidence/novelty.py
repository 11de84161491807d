"""Quick checks that a sample resembles a model's training data. `diagnose` makes the thorough comparison."""

from collections import defaultdict

import polars as pl

from svweave.core.calls import Sample
from svweave.fusion.evidence.discovery import recognised_callers
from svweave.fusion.evidence.model import EvidenceModel

MIN_CALLS_FOR_FIELDS = 20  # With fewer, an optional field may be absent by chance.
MIN_CALLS_TO_COMPARE = 100
MAX_FOLD_CHANGE = 2.5


def missing_fields(sample: Sample, model: EvidenceModel) -> dict[str, list[str]]:
    """For each known caller, the keys that its model uses and that none of its calls has, such as FORMAT/GL."""
    missing = {}
    for caller, part in recognised_callers(sample, model).items():
        table = sample.fields[caller]
        valued = [name for name in part.fields if name.startswith(("INFO/", "FORMAT/"))]
        present = {name.rpartition("/")[0] for name in valued if name in table and table[name].count()}
        absent = {name.rpartition("/")[0] for name in valued} - present
        if absent and len(table) >= MIN_CALLS_FOR_FIELDS:
            missing[caller] = sorted(absent)
    return missing


def unlike_training(sample: Sample, model: EvidenceModel) -> str | None:
    """How a known caller's read support, or its number of deletions beside another's, differs from training."""
    parts = {
        name: part
        for name, part in recognised_callers(sample, model).items()
        if len(sample.fields[name]) >= MIN_CALLS_TO_COMPARE
    }
    deletions = sample.calls.select("caller", "type", "passed").filter("passed", type="DEL")
    counts = dict(deletions["caller"].value_counts().rows())
    usual: dict[tuple[str, str], float] = defaultdict(float)
    for cell in model.profile.distances:
        if cell.type == "DEL":
            usual[cell.first, cell.second] += cell.first_calls * cell.samples
            usual[cell.second, cell.first] += cell.second_calls * cell.samples
    changes = [
        (counts[one] / counts[other] * usual[pair[::-1]] / usual[pair], one, other)
        for one in parts
        for other in parts
        if min(counts.get(one, 0), counts.get(other, 0)) >= MIN_CALLS_TO_COMPARE
        and usual[pair := (parts[one].name, parts[other].name)] * usual[pair[::-1]]
    ]
    if changes and (largest := max(changes))[0] > MAX_FOLD_CHANGE:
        return _sentence(
            f"{largest[1]} calls {largest[0]:.1f} times as many deletions for each of {largest[2]}'s as in training"
        )
    for caller, part in parts.items():
        columns = [name for name in ("pairs", "splits") if name in sample.fields[caller]]
        reads = sample.fields[caller].select(pl.sum_horizontal(columns).quantile(0.75)).item() if columns else 0
        if part.usual_reads and reads and reads < part.usual_reads / MAX_FOLD_CHANGE:
            return _sentence(
                f"most {caller} calls have {reads:.0f} reads or fewer, against {part.usual_reads:.0f} in training"
            )
    return None


def _sentence(difference: str) -> str:
    return f"These calls are unlike the model's training data ({difference}), so PROB is less certain."
