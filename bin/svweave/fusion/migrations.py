"""Bring the JSON of a stored evidence model up to the current format, in which it gives the same probabilities.

Formats 1 and 2 knew features by position, so the lists here record their order and must never change.
"""

from typing import Any

CALL = ["type", "size", "passed", "genotype", "precise", "one_junction", "crowd"]
GENERIC = "pairs splits depth_ratio mapping_quality uncertainty_bp reads qual_rank agreement"
SUPPORT = """size score passed precise known_caller callers_run expected_support score_given_support supporters
    passing_supporters exact_supporters unknown_supporters best_support summed_support best_overlap mean_distance crowd
    depth_agrees depth_disagrees imprecise_supporters"""
CONTEXT = "near_score far_score duplications same_starts same_ends size_gap"
SITE = "log_odds type size frequency overlap distance rivals"


def migrate_evidence(model: Any, version: int) -> Any:
    try:
        return _name_features(model, version)
    except (LookupError, TypeError, AttributeError):
        raise ValueError(f"it lacks the shape of format {version}") from None


def _name_features(model: Any, version: int) -> Any:
    stored = model["caller_models"]
    callers = [part["name"] for part in stored]
    event = [*SUPPORT.split(), *(f"{caller}/{name}" for caller in callers for name in ("overlap", "score"))]
    event += CONTEXT.split()
    for part in stored:
        names = [*CALL, "qual", *part.pop("fields")]
        top = [names[row] for row in part.pop("telling", [])]
        event += [f"{part['name']}/{name}" for name in ["size", *top, "size", "size", "size"][:4]]
        part["scorer"] = _scorer(part, names, ["DEL_size", "DUP_size", "INV_size", "INS_size"], 4)
    model["generic"] = _scorer({"forest": model["generic"]}, CALL + GENERIC.split())
    for part in model["types"].values():
        real = {"forest": part["real"]} if version == 1 else part["real"]
        part["real"] = _scorer(real, event, [f"{caller}/size" for caller in callers], 62)
        part["exact"] = _scorer({"forest": part["exact"]}, event)
        part["calibration"]["threshold"] = part["calibration"]["cutoff"]
    model["tandem_bp"] = 5000 if model["tandem_as_insertion"] else 0
    model["min_hope"] = -3.5
    if sites := model.get("known_sites"):
        sites["trees"] = sites["forest"] | {"features": SITE.split()}
    return model


def _scorer(part: Any, features: list[str], sized: list[str] | None = None, stride: int = 1) -> Any:
    """A stored key of a table of sizes is the size times `stride`, plus the index of its feature in `sized`."""
    tables: dict[str, Any] = {}
    if sized and (memory := part.get("memory")):
        for key, adjustment in sorted(
            zip(memory["keys"], memory["adjustments"], strict=True), key=lambda item: item[0] % stride
        ):
            table = tables.setdefault(sized[key % stride], {"sizes": [], "adjustments": []})
            table["sizes"].append(key // stride)
            table["adjustments"].append(adjustment)
    return {"trees": part["forest"] | {"features": features[: part["forest"]["width"]]}, "sizes": tables}
