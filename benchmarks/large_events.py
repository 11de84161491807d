"""The rules for large events and genotypes, on real genomes with the shipped model.

python benchmarks/large_events.py --shared DIR [--only planted|healthy]
"""

import gzip
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import polars as pl
from harness import print_table, run_parts

from svweave.callsets.samples import Inputs, load_sample
from svweave.core.matching import match
from svweave.fusion import models
from svweave.fusion.model_file import read_model
from svweave.io.sheet import SampleFiles, read_sheet

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from planted import DEPTH_WRITERS, JUNCTION_WRITERS, Event, fragments

MALE = "HG01596"
SIZES_BP = (150_000, 600_000, 3_000_000, 20_000_000)
# Stretches of GRCh38 without a centromere, in Mb.
ARMS = {1: (20, 115), 2: (120, 240), 3: (100, 190), 4: (60, 185), 5: (75, 175), 6: (65, 165), 8: (50, 140)}
ARMS |= {10: (55, 130), 11: (60, 130), 12: (45, 130)}
X_ARM = (66, 150)
# The cohort that has each caller's real file. With None, the file holds only the planted records.
CALLER_SETS = {
    "CNVnator, LUMPY, Manta": dict.fromkeys(("cnvnator", "lumpy", "manta"), "hgsvc2"),
    "hgsvc2's seven": dict.fromkeys(("breakdancer", "cnvnator", "erds", "gridss", "lumpy", "manta", "melt"), "hgsvc2"),
    "ERDS, GRIDSS, Manta": dict.fromkeys(("erds", "gridss", "manta"), "hgsvc2"),
    "The pipeline's five": {"cnvpytor": "hgsvc2", "delly": "modern", "dysgu": None, "lumpy": "hgsvc2", "tiddit": None},
    "DRAGEN SV and CNV": {"dragen": "modern", "dragen_cnv": None},
}


@dataclass(frozen=True)
class Planted:
    group: str
    event: Event
    pieces: int  # Of the depth callers' call; 0 when they see nothing.
    has_junction: bool


def fuse(files):
    model = read_model(None)
    sample = load_sample(files, Inputs(), models.fields_to_fuse(model, files.callers)).sample
    return sample, models.fuse(sample, model).events.filter("accepted")


def plan(generator):
    free = {f"chr{name}": [low * 10**6, high * 10**6] for name, (low, high) in {**ARMS, "X": X_ARM}.items()}

    def place(kind, size, chrom=None, **details):
        chrom = chrom or max(free.keys() - {"chrX"}, key=lambda name: (free[name][1] - free[name][0], name))
        start = free[chrom][0] + generator.randrange(1_500_000, 3_000_000)
        free[chrom][0] = start + size
        return Event(kind, chrom, start, start + size, **details)

    def noisy(ratio):
        return round(abs(ratio + generator.uniform(-0.03, 0.03)), 3)

    planted = []
    for size, kind in product(SIZES_BP, ("DEL", "DUP")):
        for pieces, junction in product((1, generator.randint(3, 6)), (True, False)):
            event = place(kind, size, ratio=noisy(0.5 if kind == "DEL" else 1.5))
            planted.append(Planted("Autosomes", event, pieces, junction))
        event = place(kind, size, "chrX", ratio=noisy(0 if kind == "DEL" else 2), normal=1)
        planted.append(Planted("Male X", event, generator.choice((1, 4)), generator.random() < 0.5))
        planted.append(Planted("Decoys", place(kind, size), 0, True))
    planted += [Planted("Inversions", place("INV", size), 0, True) for size in (600, 10_000_000)]
    planted.append(Planted("Decoys", place("INV", 10_000_000, junctions=1), 0, True))
    for group, details in ("Translocation", {}), ("Decoys", {"junctions": 1}), ("Decoys", {"overlap_bp": 300}):
        event = replace(place("TRA", 0, **details), mate_chrom="chr18", end=generator.randrange(30 * 10**6, 70 * 10**6))
        planted.append(Planted(group, event, 0, True))
    return planted


def write_calls(path, caller, real, planted):
    """The real file, less the depth calls under the planted changes, with the planted records added."""
    text = gzip.decompress(real.read_bytes()).decode() if real else ""
    lines = (text.replace("nator", "pytor") if caller == "cnvpytor" else text).splitlines()
    header = [line for line in lines if line.startswith("##")] or ["##fileformat=VCFv4.2"]
    records = [(line + "\tGT\t./1").split("\t")[:10] for line in lines if not line.startswith(("#", "HLA"))]
    if caller in DEPTH_WRITERS:
        changes = [item for item in planted if item.pieces]
        records = [cells for cells in records if not any(overlaps(cells, item.event) for item in changes)]
        new = [DEPTH_WRITERS[caller](piece) for item in changes for piece in fragments(item.event, item.pieces)]
    else:
        new = [JUNCTION_WRITERS[caller](item.event) for item in planted if item.has_junction]
    header.append("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT S".replace(" ", "\t"))
    path.write_text("\n".join([*header, *map("\t".join, records), *(line for part in new for line in part), ""]))
    return path


def overlaps(cells, event):
    if cells[0] != event.chrom or int(cells[1]) >= event.end:
        return False
    return int(re.search(r"\bEND=(\d+)", cells[7])[1]) > event.start


def is_right(item, accepted):
    """A decoy must not pass. Anything else must pass as one event, within 1 kb or 1%, with its copy number."""
    event = item.event
    near = accepted.filter(chrom=event.chrom, type=event.type)
    if event.type == "TRA":
        found = near.filter((pl.col("start") - event.start).abs() < 1000, pl.col("mate_chrom") == event.mate_chrom)
        return found.is_empty() if item.group == "Decoys" else len(found) == 2 == found["link"].count()
    found = near.filter(pl.col("start") < event.end, pl.col("end") > event.start, pl.col("size") > event.size / 10)
    if item.group == "Decoys" or len(found) != 1:
        return found.is_empty() and item.group == "Decoys"
    start, end, copies = found.select("start", "end", "copy_number").row(0)
    exact = max(abs(start - event.start), abs(end - event.end)) <= max(1000, event.size / 100)
    return exact and (event.type == "INV" or copies == event.copies)


def planted(shared):
    groups = ("Autosomes", "Male X", "Inversions", "Translocation", "Decoys")

    def measure(seed, name):
        items, files = plan(random.Random(seed)), {}
        with tempfile.TemporaryDirectory() as folder:
            for caller, cohort in CALLER_SETS[name].items():
                real = cohort and shared / "data" / cohort / MALE / f"{caller.replace('pytor', 'nator')}.vcf.gz"
                writable = caller in DEPTH_WRITERS | JUNCTION_WRITERS
                files[caller] = write_calls(Path(folder, f"{caller}.vcf"), caller, real, items) if writable else real
            _, accepted = fuse(SampleFiles(MALE, files))
        wrong = [item for item in items if not is_right(item, accepted)]
        for item in wrong:
            print(f"Wrong with {name}: {item}", file=sys.stderr)
        totals, failures = (Counter(item.group for item in part) for part in (items, wrong))
        return name, *(f"{totals[group] - failures[group]} of {totals[group]}" for group in groups)

    print_table(("Callers", *groups), [measure(seed, name) for seed, name in enumerate(CALLER_SETS)])


def right_genotypes(sample, accepted):
    """For the true variants that both find and genotype: how many, and how many we and Manta get right."""
    truth = sample.truth.filter(pl.col("genotype").is_in(["0/1", "1/1"]), ~pl.col("chrom").is_in(["chrX", "chrY"]))
    found = []
    for calls in accepted, sample.calls.filter("passed", caller="manta"):
        rows, true_rows = match(calls, truth)
        right = (calls["genotype"][rows] == truth["genotype"][true_rows]).fill_null(False)
        found.append(dict(zip(true_rows.tolist(), right, strict=True)))
    both = found[0].keys() & found[1].keys()
    return len(both), *(sum(rights[row] for row in both) for rights in found)


def healthy(shared):
    def measure(cohort, callers):
        data, counts, genotypes = shared / "data", [], []
        for split in "train", "test":
            for files in read_sheet(data / cohort / f"{split}.csv"):
                paths = {name: path for name, path in files.callers.items() if not callers or name in callers}
                truth = data / "hgsvc2" / files.name / "truth.vcf.gz" if split == "test" else None
                sample, accepted = fuse(replace(files, callers=paths, truth=truth))
                counts.append(((accepted["size"] > 10**6).sum(), 2 * (accepted["type"] == "TRA").sum()))
                genotypes += [right_genotypes(sample, accepted)] if truth else []
        both, ours, manta = map(sum, zip(*genotypes, strict=True))
        means = (f"{sum(column) / len(counts):.1f}" for column in zip(*counts, strict=True))
        return cohort, ", ".join(callers) or "all", *means, f"{both:,}", ours / both, manta / both

    header = "Cohort", "Callers", "PASS over 1 Mb", "PASS translocation records", "Genotypes", "Ours right", "Manta's"
    sets = ("hgsvc2", ()), ("hgsvc2", ("cnvnator", "lumpy", "manta")), ("modern", ())
    print_table(header, (measure(*item) for item in sets))


if __name__ == "__main__":
    run_parts(__doc__, planted, healthy)
