"""Feed mutated files to one parser, through the command that uses it. Anything but a result or a refusal is a fault.

python benchmarks/fuzz.py vcf 10 --seed 1 [--shared DIR]

To add a parser, write a function under `@target`.
"""

import argparse
import faulthandler
import gzip
import hashlib
import itertools
import json
import logging
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pysam.bcftools

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from call_text import vcf
from dialects import DIALECTS
from svweave.callsets.run import run_normalize
from svweave.cohort.annotation import run_annotate
from svweave.cohort.run import run_cohort
from svweave.core.errors import InputError
from svweave.fusion.folder import read_fused
from svweave.fusion.run import run_fit, run_fuse
from svweave.io.pipeline_sheet import read_pipeline_sheet
from svweave.io.reference import Reference
from svweave.reads.catalog import read_catalog
from svweave.simulate.calls import write_calls
from svweave.verify.run import run_estimate, run_select
from svweave.verify.selection import STRATEGIES
from vcf_checks import complaints

STORED = Path(__file__).parents[1] / "tests" / "stored"
WORDS = [
    *b". 0 -1 1 50 2147483646 2147483648 536870912 99999999999999999999 1e400 2e+05 1.5 NaN inf NA * N chr1 X".split(),
    *b"<DEL> <DUP> <INV> <INS> <TRA> <CNV> <CN0>,<CN2> <> N[1:5[ ]2:0]N N[:[ A. 0/0 ./1 1|2 GT CN PASS truth".split(),
    *b"END CHR2 POS2 SVLEN SVTYPE CT SB AD GQ PL DP MQ AF SOMATIC #CHROM ## % $ = ; : , [ ] < > \" ' \\ /".split(),
    *b"<CNV:TR> <BND> <LOH> END2 STRANDS +- ++ FT RN RUC RUS CIPOS DEL INS BND 1/2 gene exon CDS Parent ID".split(),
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
    for line in rng.choices(lines[len(changed) :], k=rng.choice([1, 10, 300, 1000])):
        cells = line.split(b"\t")
        column = rng.choice([7, 7, len(cells) - 1, *range(2, len(cells))])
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
    """A small data set, and the commands that read each kind of file. The mutated file is at `input`."""

    def __init__(self, folder, shared):
        self.folder, self.input, self.out = folder, folder / "input", folder / "out"
        write_calls(folder, samples=3, with_truth=3, contigs={"chr1": 300_000, "chr2": 200_000})
        self.fasta, self.result = folder / "reference.fa", self.out / "result.vcf.gz"
        rows = (folder / "sheet.csv").read_text().splitlines(keepends=True)
        self.sheet = self.save("one.csv", "".join(row for row in rows if row.startswith(("sample,", "sample1,"))))
        self.joined = self.save("two.csv", "sample,caller,vcf\nS,manta,input\nS,delly,sample1/delly.vcf\n")
        self.calls = self.save("calls.txt", "".join(f"{'abc'[line % 3]}\t1:{line // 2}\tA\n" for line in range(24)))
        texts = [dialect.text.encode() for dialect in DIALECTS.values()]
        for path in sorted(shared.glob("data/dialects/*.gz")) if shared else []:
            lines = [line for line in gzip.decompress(path.read_bytes()).splitlines(True) if line[:2] != b"##"]
            texts.append(b"".join(lines[:2] + lines[2::30]))
        self.vcfs = [text for text in texts if re.search(rb"#CHROM\s+POS\s+ID", text)]
        self.tables = [text for text in texts if text not in self.vcfs]

    def save(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    @cached_property
    def fusorsv(self):
        run_fit(self.folder / "sheet.csv", self.folder / "fusorsv.json", method="fusorsv")
        return self.folder / "fusorsv.json"

    @cached_property
    def fused(self):
        run_fuse(self.folder / "sheet.csv", self.folder / "fused")
        return self.folder / "fused"

    @cached_property
    def cohort(self):
        run_cohort([self.fused], self.folder / "cohort.vcf.gz")
        return self.folder / "cohort.vcf.gz"

    def as_bcf(self, text):
        self.input.write_bytes(text)
        run_normalize(self.input, self.folder / "seed.vcf.gz")
        return pysam.bcftools.view("--no-version", "-Ob", str(self.folder / "seed.vcf.gz"))

    def filled_in(self, calls, budget=8, strategy="stratified"):
        shutil.rmtree(self.out, ignore_errors=True)
        run_select(calls, budget, self.out / "targets.tsv", strategy)
        results = itertools.cycle([b"true", b"No", b"failed"])
        return re.sub(rb"\t\t(?=T\d)", lambda _: b"\t%s\t" % next(results), (self.out / "targets.tsv").read_bytes())

    def select(self, rng):
        sheet = self.filled_in(self.input, rng.choice([3, 8, 99]), rng.choice(list(STRATEGIES)))
        (self.out / "lab.tsv").write_bytes(sheet)
        with never_refused():
            run_estimate([self.out / "lab.tsv"], self.input, self.out / "estimates.tsv")

    def estimate(self, _):
        calls = self.fused if b"sample" in self.input.read_bytes() else self.calls
        run_estimate([self.input], calls, self.out / "estimates.tsv")

    def normalize(self, rng):
        run_normalize(self.input, self.result, sample=rng.choice(["S", "S", "T", "A", "S1"]))
        check_vcf(self.result)
        shutil.rmtree(self.out)
        if rng.random() < 0.1:
            self.fuse(self.joined, rng.choice([None, self.fusorsv]))

    def annotate(self, **options):
        run_annotate(self.cohort, self.result, **options)
        check_vcf(self.result)

    def fuse(self, sheet, model=None, **options):
        run_fuse(sheet, self.out, model=model, **options)
        for path in self.out.glob("*.vcf.gz"):
            check_vcf(path)
        with never_refused():
            read_fused(self.out)


TARGETS = {}


def target(function):
    """Register a parser. The function returns the files to start from, how to change one, and what to run on it."""
    TARGETS[function.__name__.removeprefix("fuzz_")] = function
    return function


@target
def fuzz_vcf(bench):
    """Also all dialects' records in one file, where each rule meets the others."""
    lines = [line for text in bench.vcfs for line in text.splitlines() if line.count(b"\t") == 9 and line[:1] != b"#"]
    mixed = [vcf().replace("4.2", version).encode() + b"\n".join(lines) for version in ("4.2", "4.4")]
    return bench.vcfs + mixed * (len(bench.vcfs) // 2), mutate_vcf, bench.normalize


@target
def fuzz_native(bench):
    """Callers' own tables, BED and BEDPE."""
    return bench.tables, mutate_text, bench.normalize


@target
def fuzz_gzip(bench):
    return bench.vcfs + bench.tables, mutate_gzip, bench.normalize


@target
def fuzz_bcf(bench):
    return [bench.as_bcf(text) for text in bench.vcfs[:4]], mutate_bcf, bench.normalize


@target
def fuzz_sheet(bench):
    return [bench.sheet.read_bytes()], mutate_text, lambda _: bench.fuse(bench.input)


@target
def fuzz_bed(bench):
    bed = b"track name=gaps\nchr1\t1000\t90000\tgap\n2\t0\t5e+04\nchrM\t5\t6\n"
    return [bed], mutate_text, lambda _: bench.fuse(bench.sheet, mask=bench.input)


@target
def fuzz_fai(bench):
    """Whatever the index says, the bases are the FASTA's."""
    fasta = bench.save("small.fa", ">a one\nACGT\nTTGA\nC\n>b\nGGCC\nAT\n")
    pysam.faidx(str(fasta))

    def read(_):
        shutil.copy(bench.input, f"{fasta}.fai")
        with Reference(fasta).open() as opened:
            assert {name: opened.fetch(name) for name in opened.references} == {"a": "ACGTTTGAC", "b": "GGCCAT"}

    return [Path(f"{fasta}.fai").read_bytes()], mutate_text, read


@target
def fuzz_model(bench):
    run_fit(bench.folder / "sheet.csv", evidence := bench.folder / "evidence.json")
    models = [evidence.read_bytes(), bench.fusorsv.read_bytes()]
    models += [gzip.decompress(path.read_bytes()) for path in sorted(STORED.glob("*.json.gz"))]
    return models, mutate_model, lambda _: bench.fuse(bench.sheet, bench.input)


@target
def fuzz_valection(bench):
    return [bench.calls.read_bytes()], mutate_text, bench.select


@target
def fuzz_results(bench):
    sheets = [bench.filled_in(bench.calls), bench.filled_in(bench.fused)]
    bare = re.sub(rb"(?m)^([^\t]*)\t([^\t]*).*", rb"\1,\2", sheets[1])
    return [*sheets, bare], mutate_text, bench.estimate


@target
def fuzz_pipeline_sheet(bench):
    for name in ("a.bam", "r_1.fastq.gz", "r_2.fastq.gz"):
        bench.save(name, "")
    rows = ["sample,caller,vcf,fastq_1,fastq_2,bam,sex", "A,,,,,a.bam,male", "B,,,r_1.fastq.gz,r_2.fastq.gz,,F"]
    rows += ["A,truth,sample1/truth.vcf,,,,", "C,delly,sample1/delly.vcf,,,,"]
    return ["\n".join(rows).encode()], mutate_text, lambda _: read_pipeline_sheet(bench.input)


@target
def fuzz_catalog(bench):
    reference = Reference(bench.fasta)
    return bench.vcfs, mutate_vcf, lambda _: read_catalog(bench.input, reference)


@target
def fuzz_pedigree(bench):
    ped = b"#FID IID PAT MAT SEX PHENO\nf sample1 0 0 1 1\nf sample2 0 0 2 1\nf sample3 sample1 sample2 2 2\n"
    fused = bench.fused
    return [ped, ped.replace(b" ", b"\t")], mutate_text, lambda _: run_cohort([fused], bench.result, ped=bench.input)


@target
def fuzz_genes(bench):
    features = [("gene", "ID=G;Name=G"), ("mRNA", "ID=T;Parent=G"), ("exon", "Parent=T"), ("CDS", "Parent=T")]
    gff = "".join(f"chr1\tx\t{kind}\t1000\t200000\t.\t+\t0\t{names}\n" for kind, names in features)
    gtf = re.sub(r"(ID|Parent)=.*", 'gene_id "G"; transcript_id "T"; gene_name "G";', gff)
    return [f"##gff-version 3\n{gff}".encode(), gtf.encode()], mutate_text, lambda _: bench.annotate(genes=bench.input)


@target
def fuzz_frequencies(bench):
    own = gzip.decompress(bench.cohort.read_bytes())
    others = [text.replace(b"END=", b"AF=0.1;AC=2;AN=20;END=") for text in bench.vcfs]
    return [own] * 20 + others, mutate_vcf, lambda _: bench.annotate(frequencies=bench.input)


@contextmanager
def never_refused():
    try:
        yield
    except InputError as error:
        raise AssertionError("our own output was refused") from error


def check_vcf(path):
    said = complaints(path)
    assert not said, said


def fuzz(bench, name, minutes, seed, keep):
    originals, mutate, run = TARGETS[name](bench)
    rng, outcomes, seen = random.Random(seed), Counter(), set()
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        shutil.rmtree(bench.out, ignore_errors=True)
        bench.input.write_bytes(mutate(rng, rng.choice(originals)))
        try:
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
    parser.add_argument("parser", choices=TARGETS)
    parser.add_argument("minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--shared", type=Path, help="also start from the real files in DIR/data/dialects")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-faults"), help="where to save the inputs of faults")
    options = parser.parse_args()
    faulthandler.enable()
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.shared)
        outcomes = fuzz(bench, options.parser, options.minutes, options.seed, options.keep)
    print("| Parser | Minutes | Inputs | Read | Refused | Faults |\n|---|---|---|---|---|---|")
    counts = " | ".join(str(outcomes[outcome]) for outcome in ("read", "refused", "faults"))
    print(f"| {options.parser} | {options.minutes:g} | {outcomes.total()} | {counts} |")
    sys.exit(bool(outcomes["faults"]))


if __name__ == "__main__":
    main()
