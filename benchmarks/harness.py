"""What the benchmarks share: their options, the real command, the independent scorer, and a Markdown table."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

COSTS = ("Wall s", "CPU s", "Peak MB")


def run_parts(description, *parts):
    """Call each function with the data folder, or only the one that --only names."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shared", type=Path, required=True, help="Holds data/ and tools/.")
    parser.add_argument("--only", choices=by_name)
    options = parser.parse_args()
    for name in [options.only] if options.only else by_name:
        by_name[name](options.shared)


def measure(*command, cwd=None):
    """Wall seconds, CPU seconds and peak megabytes. Linux counts this process's own size in a child's peak."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=cwd)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(child.args)}")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def sv_weave(*arguments, cwd=None):
    return measure(sys.executable, "-m", "svweave", *arguments, cwd=cwd)


def score(shared, pairs, *options):
    """The scorer's figures by type, pooled over pairs of a truth file and a call file."""
    files = [path for pair in pairs for path in pair]
    return json.loads(subprocess.check_output([sys.executable, shared / "tools" / "score", *files, *options, "--json"]))


def survivor_command(callers, folder):
    """Write a sample's PASS records uncompressed, as SURVIVOR needs them. The command writes folder/merged.vcf."""
    for caller, path in callers.items():
        with gzip.open(path, "rt") as lines:
            kept = [line for line in lines if line[0] == "#" or line.split("\t", 7)[6] in ("PASS", ".")]
        (folder / f"{caller}.vcf").write_text("".join(kept))
    (folder / "list.txt").write_text("".join(f"{folder / caller}.vcf\n" for caller in callers))
    return ["SURVIVOR", "merge", folder / "list.txt", "1000", "2", "1", "0", "0", "50", folder / "merged.vcf"]


def print_table(header, rows, digits=3):
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print(
            "|",
            " | ".join(f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row),
            "|",
            flush=True,
        )
    print()
