"""Commands' CPU seconds on generated calls, with ten times the samples, columns, callers or contigs."""

import random
import tempfile
from pathlib import Path

from harness import print_table, run_parts, sv_weave
from reading import header

SITES, CARRIED, FOUND = 10_000, 0.4, 0.7  # A sample carries this fraction, and a caller finds that of it.


def write_vcf(path, samples, contigs):
    """Callers of one sample agree to within 20 bp."""
    places, own, lines = random.Random(0), random.Random(path.name), [header(samples, contigs)]
    people = [random.Random(sample) for sample in samples]
    for _ in range(SITES):
        contig, start, size = places.randrange(contigs), places.randrange(1, 99_000_000), places.randrange(100, 5000)
        genotypes = ["0/1" if person.random() < CARRIED else "0/0" for person in people]
        if "0/1" in genotypes and own.random() < FOUND:
            start += own.randrange(20)
            site = f"c{contig}\t{start}\t.\tN\t<DEL>\t9\tPASS\tEND={start + size}\tGT"
            lines.append("\t".join([site, *genotypes]) + "\n")
    path.write_text("".join(lines))
    return path.name


def write_sheet(folder, samples=3, columns=0, callers=3, contigs=24):
    """With `columns`, each caller has one joint file of that many samples."""
    groups = [[f"S{n}" for n in range(columns)]] if columns else [[f"S{n}"] for n in range(samples)]
    rows = ["sample,caller,vcf\n"]
    for names in groups:
        for caller in range(callers):
            vcf = write_vcf(folder / f"{names[0]}.{caller}.vcf", names, contigs)
            rows += [f"{name},caller{caller},{vcf}\n" for name in names]
    (folder / "sheet.csv").write_text("".join(rows))


def cpu_seconds(**size):
    with tempfile.TemporaryDirectory() as name:
        write_sheet(folder := Path(name), **size)

        def run(*arguments):
            return sv_weave(*arguments, cwd=folder)[1]

        yield "fuse", run("fuse", "sheet.csv", "--outdir", "fused")
        yield "cohort", run("cohort", "fused", "--out", "cohort.vcf.gz")
        yield "select", run("select", "fused", "--budget", 250, "--out", "targets.tsv")
        titles, *targets = (line.split("\t") for line in (folder / "targets.tsv").read_text().splitlines())
        filled = [titles, *([row[0], row[titles.index("accepted")], *row[2:]] for row in targets)]
        (folder / "results.tsv").write_text("".join("\t".join(row) + "\n" for row in filled))
        yield "estimate", run("estimate", "results.tsv", "--out", "estimates.tsv")
        yield "plan", run("plan", "fused", "--out", "plan.tsv")
        yield "report", run("report", "fused", "--cohort", "cohort.vcf.gz", "--out", "report.html")


def tenfold(_shared):
    rows = []
    for what, count in {"samples": 20, "columns": 50, "callers": 6, "contigs": 5000}.items():
        small, large = (dict(cpu_seconds(**{what: size})) for size in (count, 10 * count))
        rows.append(
            [f"{count:,} to {10 * count:,} {what}", *(f"{small[job]:.1f} to {large[job]:.1f}" for job in small)]
        )
    print_table(["CPU seconds", *(f"`{job}`" for job in small)], rows)


if __name__ == "__main__":
    run_parts(__doc__, tenfold)
