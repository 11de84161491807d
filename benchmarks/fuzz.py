"""Feed mutated files to one parser, through the command that uses it. Anything but a result or a refusal is a fault.

python benchmarks/fuzz.py vcf 10 --seed 1 [--shared DIR]
"""

import argparse
import faulthandler
import gzip
import hashlib
import io
import itertools
import json
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import redirect_stderr
from pathlib import Path

import pysam.bcftools

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from dialects import DIALECTS
from svweave.cli.fusion import Method, fit, fuse, normalize
from svweave.cli.verify import estimate, select
from svweave.core.errors import InputError
from svweave.fusion.folder import read_fused
from svweave.simulate.calls import write_calls
from svweave.verify.selection import STRATEGIES
from vcf_checks import complaints

STORED = Path(__file__).parents[1] / "tests" / "stored"
WORDS = [
    *b". 0 -1 1 50 2147483646 2147483648 536870912 99999999999999999999 1e400 2e+05 1.5 NaN inf NA * N chr1 X".split(),
    *b"<DEL> <DUP> <INV> <INS> <TRA> <CNV> <CN0>,<CN2> <> N[1:5[ ]2:0]N N[:[ A. 0/0 ./1 1|2 GT CN PASS truth".split(),
    *b"END CHR2 POS2 SVLEN SVTYPE CT SB AD GQ PL DP MQ AF SOMATIC #CHROM ## % $ = ; : , [ ] < > \" ' \\ /".split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", "é".encode(), "٣".encode(), "\u2028".encode(), b"A" * 300),
]
JSON_VALUES = [None, True, 0, -1, 1, 0.5, 1e308, -1e308, 2**31, 2**63, "", "x", "INFO/x", [], {}, [0], [[]]]
TOKEN = re.compile(rb"([\t\n;=:,])")


def mutate_text(rng, data):
    tokens = TOKEN.split(data)
    for _ in range(rng.choice([1, 1, 2, 3, 6])):
        # Later tokens are favoured, because a broken header hides whatever the records would have found.
        at = int(len(tokens) * rng.random() ** 0.5) & ~1
        word = rng.choice(WORDS) if rng.random() < 0.7 else rng.choice(tokens)
        choices = [word], [tokens[at] + word], [tokens[at], b",", word], tokens[at : at + 8] + tokens[at : at + 1]
        tokens[at : at + 1] = rng.choices(choices, [8, 2, 1, 1])[0]
    return b"".join(tokens) if rng.random() < 0.9 else mutate_bytes(rng, b"".join(tokens))


def mutate_vcf(rng, data):
    """Often hundreds of changed records at once, leaving alone what would get the whole file refused."""
    if rng.random() < 0.5:
        return mutate_text(rng, data)
    lines = data.splitlines()
    changed = [line for line in lines if line.startswith(b"#")]
    for line in rng.choices(lines[len(changed) :], k=rng.choice([1, 10, 300])):
        cells = line.split(b"\t")
        column = rng.choice([7, 7, *range(2, len(cells))])
        cells[column] = re.sub(rb"[\t\n]", b"", mutate_text(rng, cells[column])) or b"."
        changed.append(b"\t".join(cells))
    return b"\n".join(changed)


def mutate_bytes(rng, data):
    at = rng.randrange(len(data) + 1)
    flipped = data[:at] + rng.randbytes(1) + data[at + 1 :]
    return rng.choice([flipped, flipped, flipped, data[:at], data[:at] + data[at + rng.randint(1, 40) :]])


def mutate_gzip(rng, data):
    return mutate_bytes(rng, gzip.compress(data, mtime=0))


def mutate_bcf(rng, data):
    """Mostly inside the compression, whose checksum would catch everything."""
    return mutate_bytes(rng, gzip.decompress(data) if rng.random() < 0.8 else data)


def mutate_model(rng, data):
    """Mostly one value, under a fresh checksum, as a program that edits models would leave it."""
    if rng.random() < 0.1:
        return mutate_text(rng, data)
    envelope = json.loads(data)
    parent, key = envelope, "model"
    while isinstance(child := parent[key], dict | list) and child and (parent is envelope or rng.random() < 0.9):
        parent, key = child, rng.choice(list(child) if isinstance(child, dict) else range(len(child)))
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = rng.choice(JSON_VALUES)
    envelope["sha256"] = hashlib.sha256(json.dumps(envelope["model"], separators=(",", ":")).encode()).hexdigest()
    return json.dumps(envelope).encode()


class Bench:
    """A small data set and its models, and the commands that read each kind of file."""

    def __init__(self, folder, shared):
        self.folder, self.input, self.out = folder, folder / "input", folder / "out"
        write_calls(folder, samples=3, with_truth=3, contigs={"chr1": 900_000, "chr2": 600_000})
        rows = (folder / "sheet.csv").read_text().splitlines(keepends=True)
        self.sheet = self.save("one.csv", "".join(row for row in rows if row.startswith(("sample,", "sample1,"))))
        self.joined = self.save("two.csv", "sample,caller,vcf\nS,manta,input\nS,delly,sample1/delly.vcf\n")
        self.models = [folder / f"{method}.json" for method in Method]
        for method, model in zip(Method, self.models, strict=True):
            fit(folder / "sheet.csv", model, method)
        self.calls = self.save("calls.txt", "".join(f"{'abc'[line % 3]}\t1:{line // 2}\tA\n" for line in range(24)))
        self.fused = folder / "fused"
        fuse(self.sheet, self.fused, self.models[0])
        self.texts = [dialect.text.encode() for dialect in DIALECTS.values()]
        for path in sorted(shared.glob("data/dialects/*.gz")) if shared else []:
            lines = [line for line in gzip.decompress(path.read_bytes()).splitlines(True) if line[:2] != b"##"]
            self.texts.append(b"".join(lines[:2] + lines[2::30]))

    def save(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def as_bcf(self, text):
        self.input.write_bytes(text)
        normalize(self.input, self.folder / "seed.vcf.gz")
        return pysam.bcftools.view("--no-version", "-Ob", str(self.folder / "seed.vcf.gz"))

    def parser(self, name):
        """The files to start from, how to change one, and what to run on it."""
        vcfs = [text for text in self.texts if b"#CHROM" in text]
        match name:
            case "vcf":
                return vcfs, mutate_vcf, self.run_calls
            case "native":
                return [text for text in self.texts if text not in vcfs], mutate_text, self.run_calls
            case "gzip":
                return self.texts, mutate_gzip, self.run_calls
            case "bcf":
                return [self.as_bcf(text) for text in vcfs[:4]], mutate_bcf, self.run_calls
            case "sheet":
                return [self.sheet.read_bytes()], mutate_text, lambda rng: self.run_fuse(rng, self.input)
            case "valection":
                return [self.calls.read_bytes()], mutate_text, self.run_select
            case "results":
                sheets = [self.filled_in(self.calls), self.filled_in(self.fused)]
                bare = re.sub(rb"(?m)^([^\t]*)\t([^\t]*).*", rb"\1,\2", sheets[1])
                return [*sheets, bare], mutate_text, self.run_estimate
            case "bed":
                bed = b"track name=gaps\nchr1\t1000\t90000\tgap\n2\t0\t5e+04\nchrM\t5\t6\n"
                return [bed], mutate_text, lambda rng: self.run_fuse(rng, self.sheet, mask=self.input)
        models = [model.read_bytes() for model in self.models]
        models += [gzip.decompress(path.read_bytes()) for path in sorted(STORED.glob("*.json.gz"))]
        return models, mutate_model, lambda rng: self.run_fuse(rng, self.sheet, self.input)

    def filled_in(self, calls, budget=8, strategy="stratified"):
        select(calls, budget, self.out / "targets.tsv", strategy)
        results = itertools.cycle([b"true", b"No", b"failed"])
        return re.sub(rb"\t\t(?=T\d)", lambda _: b"\t%s\t" % next(results), (self.out / "targets.tsv").read_bytes())

    def run_select(self, rng):
        sheet = self.filled_in(self.input, rng.choice([3, 8, 99]), rng.choice(list(STRATEGIES)))
        (self.out / "lab.tsv").write_bytes(sheet)
        try:
            estimate([self.out / "lab.tsv"], self.input, self.out / "estimates.tsv")
        except InputError as error:
            raise AssertionError("our own output was refused") from error

    def run_estimate(self, rng):
        calls = self.fused if b"sample1:" in self.input.read_bytes() else self.calls
        if rng.random() < 0.8:
            estimate([self.input], calls, self.out / "estimates.tsv")
        else:
            select(calls, 5, self.out / "targets.tsv", exclude=[self.input])

    def run_calls(self, rng):
        normalize(self.input, self.out / "normalized.vcf.gz", sample=rng.choice(["S", "T", "A"]))
        check_vcf(self.out / "normalized.vcf.gz")
        shutil.rmtree(self.out)
        if rng.random() < 0.4:
            self.run_fuse(rng, self.joined)

    def run_fuse(self, rng, sheet, model=None, mask=None):
        fuse(sheet, self.out, model or rng.choice(self.models), mask=mask)
        for path in self.out.glob("*.vcf.gz"):
            check_vcf(path)
        try:
            read_fused(self.out)
        except InputError as error:
            raise AssertionError("our own output was refused") from error


def check_vcf(path):
    said = complaints(path)
    assert not said, said


def fuzz(bench, name, minutes, seed, keep):
    with redirect_stderr(io.StringIO()):
        originals, mutate, run = bench.parser(name)
    rng, outcomes, seen = random.Random(seed), Counter(), set()
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        shutil.rmtree(bench.out, ignore_errors=True)
        bench.input.write_bytes(mutate(rng, rng.choice(originals)))
        try:
            with redirect_stderr(io.StringIO()):
                run(rng)
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1
        except KeyboardInterrupt:
            break
        except BaseException as error:  # A panic in polars is no Exception.
            outcomes["faults"] += 1
            if (fault := re.sub(r"\d+", "", repr(error))[:70]) not in seen:
                seen.add(fault)
                keep.mkdir(parents=True, exist_ok=True)
                print(shutil.copy(bench.input, keep / f"{name}-{seed}-{outcomes.total()}"), file=sys.stderr)
                traceback.print_exc(limit=-5)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "parser", choices=["vcf", "gzip", "bcf", "native", "sheet", "bed", "model", "valection", "results"]
    )
    parser.add_argument("minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shared", type=Path, help="also start from the real files in DIR/data/dialects")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-faults"), help="where to save the inputs of faults")
    options = parser.parse_args()
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder:
        with redirect_stderr(io.StringIO()):
            bench = Bench(Path(folder), options.shared)
        outcomes = fuzz(bench, options.parser, options.minutes, options.seed, options.keep)
    print("| Parser | Minutes | Inputs | Read | Refused | Faults |\n|---|---|---|---|---|---|")
    counts = " | ".join(str(outcomes[outcome]) for outcome in ("read", "refused", "faults"))
    print(f"| {options.parser} | {options.minutes:g} | {outcomes.total()} | {counts} |")
    sys.exit(bool(outcomes["faults"]))


if __name__ == "__main__":
    main()
