"""Each task's CPU time and memory from FASTQ, on a plain and a hard reference of real sequence. Needs Docker.

The hard one adds an ALT copy, 3,000 decoys, 300 HLA contigs and a pile-up. See tests/pipeline/hard_reference.py.
"""

import gzip
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import print_table, run_parts

sys.path.append(str(Path(__file__).parents[1] / "tests/pipeline"))

from hard_reference import UNDER_ALT, write_references
from nextflow import accepted, records, run, share_found, table

SOURCE = "chr20", 1_000_000  # Where the sequence is taken from.
CONFIG = """
process { withLabel: '.*' { cpus = 1; memory = 4.GB } }
trace.raw = true
"""


def small(shared: Path) -> None:
    compare(shared, 1_000_000)


def large(shared: Path) -> None:
    compare(shared, 3_000_000)


def compare(shared: Path, size_bp: int) -> None:
    text = gzip.decompress((shared / "data/genome/reference.fa.gz").read_bytes())
    lines = text.partition(f">{SOURCE[0]}".encode())[2].partition(b">")[0].splitlines()[1:]
    bases = b"".join(lines)[SOURCE[1] : SOURCE[1] + size_bp].upper()
    with tempfile.TemporaryDirectory() as scratch:
        write_references(Path(scratch), {"chr1": bases[: size_bp * 2 // 3], "chr2": bases[size_bp * 2 // 3 :]})
        plain, hard = (costs(Path(scratch) / name) for name in ("plain", "hard"))
    print_table(
        (f"{size_bp / 1e6:.0f} Mb", "Plain CPU s", "Hard CPU s", "Plain MB", "Hard MB"),
        [(task, plain[task][0], hard[task][0], plain[task][1], hard[task][1]) for task in plain],
        digits=1,
    )


def costs(folder: Path) -> dict[str, tuple[float, int]]:
    """Run the pipeline, and print what it found. Returns each process's CPU seconds and peak megabytes."""
    (folder / "nextflow.config").write_text(CONFIG)
    run(folder, "-profile", "docker", "--input", "sheet.csv", "--fasta", "ref.fa", "--outdir", "results")
    calls, truth = accepted(folder / "results/fused/ana.vcf.gz"), records(folder / "truth.vcf")
    under_alt = [str(call.pos) for call in calls if call.chrom == "chr1" and abs(call.pos - UNDER_ALT.start) < 50]
    assays = [row for row in table(folder / "results/assays.tsv") if row["start"] in under_alt]
    print(
        f"{folder.name}: recall {share_found(truth, calls):.2f}, precision {share_found(calls, truth):.2f} of",
        f"{len(truth)} variants. Under the ALT copy: {len(under_alt)} PASS,",
        f"{sum(bool(row['primer_1']) for row in assays)} assays.\n",
    )
    found: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
    for row in table(next(folder.glob("results/pipeline_info/execution_trace_*"))):
        if "IMAGE" not in (task := row["name"].split(" ")[0].split(":")[-1]):
            seconds = int(row["realtime"]) / 1000 * float(row["%cpu"]) / 100
            found[task] = found[task][0] + seconds, max(found[task][1], int(row["peak_rss"]) // 2**20)
    return found


if __name__ == "__main__":
    run_parts(__doc__, small, large)
