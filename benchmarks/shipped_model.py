"""Rebuild the shipped model from the public call sets. The same files give the same model."""

import argparse
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl
from public_data import get_data, write_sheet

from svweave.callsets.samples import Inputs, load_samples
from svweave.fusion import models
from svweave.fusion.model_file import SHIPPED, write_model

# Each cohort's split, and the types that its truth can teach. hgsvc1's lacks most of the insertions that callers find.
TRAINING = {
    "hgsvc2": ("train", ["DEL", "INV", "INS"]),
    "modern": ("train", ["DEL", "INV", "INS"]),
    "hgsvc1": ("test", ["DEL", "INV"]),
    "arabidopsis": ("test", ["DEL", "DUP", "INV", "INS"]),
}


def training_samples(data, without):
    for cohort, (split, types) in TRAINING.items():
        if cohort != without:
            with tempfile.TemporaryDirectory() as folder:
                sheet = write_sheet(data, cohort, split, Path(folder) / "sheet.csv")
                for sample in load_samples(sheet, Inputs(), "all"):
                    yield replace(
                        sample,
                        callers=tuple(name for name in sample.callers if name != without),
                        calls=sample.calls.filter(pl.col("caller") != without),
                        truth=sample.truth.filter(pl.col("type").is_in(types)),
                    )


def fit_shipped(data, out, without=""):
    """`without` names a cohort or a caller to leave out."""
    write_model(models.fit(training_samples(data, without), portable=True, workers=os.cpu_count()), out)
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="Where to keep the call sets, or a local copy of them.")
    data = parser.parse_args().data
    get_data(data)
    fit_shipped(data, SHIPPED)
