"""Rerun the README's accuracy table: get the public call sets, fuse them with no option, and score the result."""

import argparse
import tempfile
from pathlib import Path

from harness import print_table
from public_data import get_data, write_sheet
from shipped_model import TRAINING, fit_shipped

from svweave import api

COHORTS = ("hgsvc2", "modern", "hgsvc1", "arabidopsis", "g1kp3")
MEASURES = ["precision", "recall", "f1"]


def rows_of(data, cohort, folder):
    sheet = write_sheet(data, cohort, "test", folder / f"{cohort}.csv")
    # The shipped model learned from all samples of some cohorts. Those get a model that is trained without them.
    model = (
        fit_shipped(data, folder / "model.json", without=cohort) if TRAINING.get(cohort, [""])[0] == "test" else None
    )
    api.fuse(sheet, outdir=folder / cohort, model=model)
    scores = api.evaluate(sheet, fused=folder / cohort, outdir=folder / "scores").query(
        "size_bin == 'all' and truth > 0"
    )
    for kind, table in scores.groupby("type"):
        ours = table.query("kind == 'fusion'").iloc[0]
        best = table.query("kind == 'caller'").sort_values("f1").iloc[-1]
        yield [cohort, kind, *ours[MEASURES], best["name"], *best[MEASURES]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Where to keep the call sets (about 200 MB), or a local copy of them.")
    parser.add_argument("--host", default="https://github.com", help="Or a folder of clones, as OWNER/NAME.")
    options = parser.parse_args()
    get_data(options.data, options.host)
    with tempfile.TemporaryDirectory() as name:
        header = ["Cohort", "Type", "Precision", "Recall", "F1", "Best caller", "Precision", "Recall", "F1"]
        print_table(header, (row for cohort in COHORTS for row in rows_of(options.data, cohort, Path(name))))
