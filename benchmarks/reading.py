"""The cost of refusing call files that are over the limits."""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pysam.bcftools

DECLARED = (
    '##INFO=<ID=END,Number=1,Type=Integer,Description="">\n##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
)


def header(samples, contigs=24):
    lines = "".join(f"##contig=<ID=c{number},length=100000000>\n" for number in range(contigs))
    titles = "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples])
    return f"##fileformat=VCFv4.2\n{DECLARED}{lines}{titles}\n"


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
        limits(Path(name))
