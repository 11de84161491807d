"""The Docker pipeline with --catalog on simulated reads of HG002, beside its callers and `genotype` alone.

It needs Docker, and what genotyping.py needs. The run is kept beside that script's BAMs, and resumed.
"""

import runpy
import sys
from pathlib import Path

from genotyping import FOLDER, SETS, Reads, f1, genotype, prepare, records, write_records
from harness import measure, print_table, run_parts, sv_weave

REPOSITORY = Path(__file__).resolve().parents[1]
READS = SETS["HG002, chr20p"], Reads("third.HG002.chr20", "HG002", "chr20", ("--seed", 2), whole=True)
CALLERS = ("cnvpytor", "delly", "dysgu", "lumpy", "tiddit")
ROUNDS = 4  # Taking all of those deletions out at once would make the catalogue look poorer than it is.


def pipeline(shared):
    for reads in READS:
        compare(shared, reads)


def compare(shared, reads):
    bam, fasta, truth, catalog = prepare(shared, reads)
    (folder := FOLDER / f"{reads.name}.pipeline").mkdir(exist_ok=True)
    (folder / "sheet.csv").write_text(f"sample,bam\nHG002,{bam}\n")
    options = "--input", "sheet.csv", "--fasta", fasta, "--catalog", catalog.resolve(), "--outdir", "results"
    nextflow = Path(sys.executable).with_name("nextflow")
    measure(nextflow, "run", REPOSITORY, "-profile", "docker", "-resume", *options, cwd=folder)
    files = {name: next(folder.glob(f"results/calls/HG002/{name}.*[zv]")) for name in CALLERS}

    def fuse(name, files, bam=""):
        rows = "".join(f"HG002,{caller},{path},{bam}\n" for caller, path in files.items())
        (folder / "calls.csv").write_text(f"sample,caller,vcf,bam\n{rows}")
        sv_weave("fuse", "calls.csv", "--fasta", fasta, "--outdir", name, cwd=folder)
        return folder / name / "HG002.vcf.gz"

    results = {
        "dysgu, the best caller": files["dysgu"],
        "`fuse` of the callers": fuse("callers", files),
        "`fuse` of the callers, with the BAM": fuse("checked", files, bam),
        "`genotype`": genotype(bam, fasta, catalog)[0],
        "The pipeline with `--catalog`": folder / "results/fused/HG002.vcf.gz",
    }
    print_table((reads.name, "DEL / INS F1"), ((name, f1(shared, truth, vcf)) for name, vcf in results.items()))

    scorer = runpy.run_path(str(shared / "tools" / "score"))
    repeats = [row for row in records(shared / "data/genome/tandem_repeats.bed.gz") if row[0] == reads.contig]

    def found(wanted, vcf):
        calls = scorer["read"](vcf).get(("DEL", "20"), [])
        return {true for true, _ in scorer["matches"]("DEL", sorted(wanted), calls)}

    def is_among(deletions, row):
        event = scorer["event"](row[0], int(row[1]), row[3], row[4], {})
        return event and event[0] == "DEL" and any(scorer["matches"]("DEL", deletions, [event[1:]]))

    unique = [
        (start, end, size)
        for start, end, size in scorer["read"](truth)["DEL", "20"]
        if not any(int(row[1]) < end and int(row[2]) >= start for row in repeats)
    ]
    called = sorted(set().union(*(found(unique, path) for path in files.values() if path.suffix == ".gz")))
    sites, kept = [row for row in records(catalog) if row[0] == reads.contig], 0
    columns = ["FORMAT", *(f"person{number}" for number in range(len(sites[0]) - 9))]
    for turn in range(ROUNDS):
        hidden = called[turn::ROUNDS]
        smaller = write_records("smaller.vcf", [row for row in sites if not is_among(hidden, row)], columns)
        kept += len(found(hidden, fuse("smaller", files | {"catalog": genotype(bam, fasta, smaller)[0]}, bam)))
    print(f"Callers find {len(called)} deletions outside repeats. Taken out of the catalogue, {kept} still pass.")


if __name__ == "__main__":
    run_parts(__doc__, pipeline)
