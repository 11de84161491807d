"""Small labelled call sets, and a lab that fills in target lists from the labels."""

import numpy as np
import polars as pl

from svweave.core.calls import SvType

# Each caller's sensitivity, and its chance of making any one false call.
CALLERS = {"careful": (0.6, 0.01), "eager": (0.9, 0.3), "noisy": (0.5, 0.6), "plain": (0.8, 0.1)}


def labelled_events(count=4000, seed=0):
    """Fused events with a `true` column. Some have no PASS caller, and translocations have no probability."""
    rng = np.random.default_rng(seed)
    true = rng.random(count) < 0.25
    made = {name: rng.random(count) < np.where(true, *rates) for name, rates in CALLERS.items()}
    types = rng.choice(["DEL", "DUP", "INS", "TRA"], count, p=[0.6, 0.2, 0.15, 0.05])
    sizes = rng.integers(50, 3000, count)
    probability = 1 / (1 + np.exp(-rng.normal(np.where(true, 0.9, -3.1), 2)))
    starts = np.arange(count) * 10_000 + 1000
    return pl.DataFrame(
        {
            "sample": rng.choice(["A", "B"], count),
            "id": [f"{kind}_{row}" for row, kind in enumerate(types)],
            "chrom": "chr1",
            "start": starts,
            "end": starts + sizes * np.isin(types, ["DEL", "DUP"]),
            "type": pl.Series(types, dtype=SvType),
            "size": sizes,
            "strands": pl.Series([None] * count, dtype=pl.String),
            "accepted": probability > 0.5,
            "probability": probability,
            "pass_callers": [[name for name in made if made[name][row]] for row in range(count)],
            "true": true,
        }
    ).with_columns(
        pl.when(pl.col("type") != "TRA").then(pl.col("size", "probability")), call=pl.format("{}:{}", "sample", "id")
    )


def as_text_rows(events):
    return events.select("call", caller="pass_callers").explode("caller").drop_nulls().select("caller", "call")


def text_rows(**calls_of):
    return pl.DataFrame(
        [(name, str(call)) for name, calls in calls_of.items() for call in calls], ["caller", "call"], orient="row"
    )


def assay(targets, events):
    return targets.with_columns(result=pl.col("call").is_in(events.filter("true")["call"].implode()))


def true_figures(events):
    """Precision, recall and F1 by call set, counted one event at a time."""
    sets = {name: [name in names for names in events["pass_callers"].to_list()] for name in CALLERS}
    figures = {}
    for name, members in (sets | {"fusion": events["accepted"].to_list()}).items():
        found = sum(member and true for member, true in zip(members, events["true"], strict=True))
        called, real = sum(members), events["true"].sum()
        figures[name] = {"precision": found / called, "recall": found / real, "f1": 2 * found / (called + real)}
    return figures
