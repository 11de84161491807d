"""CPU seconds to read generated call files of growing size, and the cost of refusing files over the limits.

python benchmarks/reading.py [scaling | limits]
"""

import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import pysam.bcftools

from svweave.callsets.samples import Inputs, load_sample
from svweave.io.sheet import SampleFiles

RECORDS = 5000
DECLARED = (
    '##INFO=<ID=END,Number=1,Type=Integer,Description="">\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
)


def header(samples, contigs=24):
    lines = "".join(f"##contig=<ID=c{number},length=100000000>\n" for number in range(contigs))
    titles = "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples])
    return f"##fileformat=VCFv4.2\n{DECLARED}{lines}{titles}\n"


def write_vcf(path, samples, contigs=24, records=RECORDS):
    rng, lines = random.Random(path.name), [header(samples, contigs)]
    for _ in range(records):
        pos = rng.randrange(1, 99_000_000)
        genotypes = "\t".join(rng.choices(["0/0", "0/1"], [3 * (len(samples) > 1), 1], k=len(samples)))
        lines.append(f"c{rng.randrange(contigs)}\t{pos}\t.\tN\t<DEL>\t9\tPASS\tEND={pos + 900}\tGT\t{genotypes}\n")
    path.write_text("".join(lines))
    return path


def columns(folder, count):
    names = [f"S{number}" for number in range(count)]
    path = write_vcf(folder / f"joint{count}.vcf", names)
    return [SampleFiles(name, {"joint": path}) for name in names]


def callers(folder, count):
    return [SampleFiles("S", {f"c{at:02}": write_vcf(folder / f"c{at}.vcf", ["S"]) for at in range(count)})]


def contigs(folder, count):
    paths = {f"c{at}": write_vcf(folder / f"{count}.{at}.vcf", ["S"], count, 50_000) for at in range(3)}
    return [SampleFiles("S", paths)]


def scaling(folder):
    print("| Input | Size | CPU s |\n|---|---|---|")
    load_sample(callers(folder, 1)[0], Inputs(), {})
    for make, sizes in (columns, (50, 500)), (callers, (6, 60)), (contigs, (24, 5000, 50_000)):
        for size in sizes:
            samples, inputs, start = make(folder, size), Inputs(), time.process_time()
            for files in samples:
                load_sample(files, inputs, {})
            print(f"| {make.__name__} | {size:,} | {time.process_time() - start:.2f} |", flush=True)


def repeated(path, start, record, count, batch=100_000):
    path.write_bytes(gzip.compress(start) + gzip.compress(record * batch) * (count // batch))
    return path


def limits(folder):
    start, deletion = header(["S"]).encode(), b"c1\t100\t.\tN\t<DEL>\t9\tPASS\tEND=900\tGT\t0/1\n"
    bcfs = []
    for text in start, start + deletion:
        (folder / "one.vcf").write_bytes(text)
        bcfs.append(gzip.decompress(pysam.bcftools.view("--no-version", "-Ob", str(folder / "one.vcf"))))
    with pysam.BGZFile(str(folder / "many.bcf"), "wb") as file:
        for data in bcfs[0], *[bcfs[1][len(bcfs[0]) :] * 100_000] * 101:
            file.write(data)
    long_record = deletion.replace(b"END=", b"X=" + b"A" * 1000 + b";END=")
    files = {
        "10.1 million records as BCF": folder / "many.bcf",
        "4.4 GB of text": repeated(folder / "long.gz", start, long_record, 4_200_000),
        "5 million SNVs": repeated(folder / "snvs.gz", start, b"c1\t100\t.\tA\tG\t9\tPASS\t.\tGT\t0/1\n", 5_000_000),
    }
    print("| Input | Exit | CPU s | Peak MB |\n|---|---|---|---|")
    for name, path in files.items():
        process = subprocess.Popen([sys.executable, "-m", "svweave", "normalize", path, "--out", folder / "o.vcf.gz"])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = usage.ru_utime + usage.ru_stime
        print(f"| {name} | {os.waitstatus_to_exitcode(status)} | {seconds:.1f} | {usage.ru_maxrss >> 10} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for benchmark in scaling, limits:
            if sys.argv[1:] in ([], [benchmark.__name__]):
                benchmark(Path(name))
