"""Get the public call sets behind the accuracy tables, and check them against public_data.csv.

Only the samples in that file are downloaded. Each has one checksum, over the text of its files in the order of callers.
"""

import csv
import gzip
import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path, PurePosixPath

SAMPLES = Path(__file__).with_suffix(".csv")
RESOLVER, SURVEYOR = "timothyjamesbecker/reSolVer", "Mesh89/surveyor_paper_data"
RESOLVER_COMMIT = "0c7e227cb04c60f7cddf35556e61d6f6e538b2c2"
RESOLVER_IDS = {
    "truth": 0,
    "breakdancer": 4,
    "erds": 9,
    "cnvnator": 10,
    "delly": 11,
    "genomestrip": 14,
    "hydra": 17,
    "lumpy": 18,
    "breakseq2": 35,
    "manta": 48,
    "gridss": 54,
    "melt": 55,
}
# By cohort and caller, with "" for any other caller.
SURVEYOR_FILES = {
    ("modern", ""): "e15cccf7e395fc9c085524b51580c3025e1349bc:callsets/hgsvc3/{caller}/{sample}.vcf.gz",
    ("modern", "dragen"): "248f31464e92b21de70f83931930c73c4872dc27:callsets/hgsvc3/dragen/{sample}.vcf.gz",
    ("arabidopsis", ""): "df83ed9a743e3140375676551aa5431ad2d2b54b:callsets/ara/{caller}/{sample}.vcf.gz",
    ("arabidopsis", "truth"): "df83ed9a743e3140375676551aa5431ad2d2b54b:benchmark-data/other-orgs/{sample}.vcf.gz",
}


def read_samples():
    with SAMPLES.open() as file:
        return list(csv.DictReader(file))


def whole_lines(packed):
    """One published file stops in the middle of a line."""
    text = gzip.decompress(packed)
    return text[: text.rfind(b"\n") + 1]


def checksum(texts):
    return hashlib.sha256(b"".join(texts)).hexdigest()[:16]


def get_data(data, host="https://github.com"):
    """Complete `data`, which may be a local copy already. `host` is anything that git can clone OWNER/NAME from."""
    for row in read_samples():
        folder = data / row["cohort"] / row["sample"]
        paths = [folder / f"{caller}.vcf.gz" for caller in row["callers"].split()]
        if all(map(Path.exists, paths)):
            if checksum(whole_lines(path.read_bytes()) for path in paths) != row["sha256"]:
                sys.exit(f"{folder}: these are not the published files. Remove the folder to download them.")
            continue
        texts = next((texts for texts in versions(row, data, host) if checksum(texts) == row["sha256"]), None)
        if texts is None:
            sys.exit(f"{row['cohort']} {row['sample']}: no published files have the checksum in {SAMPLES.name}.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(gzip.compress(text, mtime=0))


def versions(row, data, host):
    """The texts of a sample's files, for each folder that holds them: reSolVer has some people in several cohorts."""
    cohort, sample, callers = row["cohort"], row["sample"], row["callers"].split()
    if (cohort, "") in SURVEYOR_FILES:
        repository = clone(SURVEYOR, data, host)
        patterns = {caller: SURVEYOR_FILES.get((cohort, caller), SURVEYOR_FILES[cohort, ""]) for caller in callers}
        choices = [[pattern.format(caller=caller, sample=sample) for caller, pattern in patterns.items()]]
    else:
        repository = clone(RESOLVER, data, host)
        listing = git(repository, "ls-tree", "-r", "--name-only", RESOLVER_COMMIT).decode()
        tree = set(map(PurePosixPath, listing.splitlines()))
        names = [f"{sample}_S{RESOLVER_IDS[caller]}.vcf.gz" for caller in callers]
        folders = sorted(path.parent for path in tree if path.name == names[0])
        choices = [
            [f"{RESOLVER_COMMIT}:{folder / name}" for name in names]
            for folder in folders
            if all(folder / name in tree for name in names)
        ]
    for files in choices:
        yield [whole_lines(git(repository, "cat-file", "blob", file)) for file in files]


@cache
def clone(name, data, host):
    """Without file contents, which git then downloads one at a time."""
    if not (repository := data / "repositories" / name).exists():
        subprocess.run(["git", "clone", "--bare", "--filter=blob:none", f"{host}/{name}", repository], check=True)
    return repository


def git(repository, *arguments):
    return subprocess.check_output(["git", "-C", repository, *arguments])


def write_sheet(data, cohort, split, path):
    """A sample sheet of a cohort's `train` or `test` samples. The modern cohort has hgsvc2's truth."""
    rows = [("sample", "caller", "vcf")]
    for row in read_samples():
        if (row["cohort"], row["split"]) == (cohort, split):
            for caller in sorted({*row["callers"].split(), "truth"}):
                source = "hgsvc2" if (cohort, caller) == ("modern", "truth") else cohort
                rows.append((row["sample"], caller, data.resolve() / source / row["sample"] / f"{caller}.vcf.gz"))
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path
