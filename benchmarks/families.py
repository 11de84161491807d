"""Counts, sexes and inheritance in real cohorts, from callers' files and the shipped model.

python benchmarks/families.py --shared DIR [--only PART]
"""

import gzip
import tempfile
from pathlib import Path

import polars as pl
from harness import print_table, run_parts

from svweave import api
from svweave.callsets.call_files import read_calls
from svweave.callsets.records import read_records
from svweave.cohort.family_checks import check_families
from svweave.cohort.reader import read_cells, read_header, read_sites, record_blocks
from svweave.core.contig_names import respell
from svweave.core.matching import cross_pairs, is_true
from svweave.fusion.folder import read_candidates
from svweave.io.sheet import read_sheet

PLANTED, CHILD = 20, "HG00514"
AUTOSOMAL = pl.col("chrom").str.contains(r"^(chr)?[0-9]+$")


def genotypes(vcf):
    """The sites, with a column of GT for each sample."""
    header = read_header(vcf)
    cells = pl.concat(read_cells(vcf, header, block) for block in record_blocks(vcf))["GT"].cast(pl.String)
    count = len(header.samples)
    return read_sites(vcf).table.hstack(
        [cells.gather_every(count, n).alias(name) for n, name in enumerate(header.samples)]
    )


def counts(shared):
    with tempfile.TemporaryDirectory() as name:
        for half in ("train", "test"):
            api.fuse(shared / f"data/hgsvc2/{half}.csv", outdir=Path(name) / "fused")
        sites = api.cohort([Path(name) / "fused"], vcf := Path(name) / "cohort.vcf.gz")
        header, table = read_header(vcf), genotypes(vcf)
    males, females = ([name for name, sex in header.sexes.items() if sex.sex == kind] for kind in ("male", "female"))
    on_x = table.filter(pl.col("start").is_between(2_781_480, 155_000_000), chrom="chrX")
    row = (
        len(sites),
        int((sites["ac"] == 0).sum()),
        " ".join(males),
        len(females),
        sum((table.filter(chrom="chrY")[name] != ".").sum() for name in females),
        sum(on_x[name].str.contains("/").sum() for name in males),
    )
    print_table(
        ("Sites", "With AC 0", "Inferred male", "Female", "Females' cells on Y", "Males' diploid cells on X"), [row]
    )


def without(deletions, source, target):
    """Copy a caller's VCF, less each record that matches one of the deletions."""
    calls = read_calls([read_records(source)]).filter(pl.col("dropped").is_null())
    gone = set(calls["line"][cross_pairs(respell(calls, set(deletions["chrom"])), deletions, 0.5).first])
    with gzip.open(source, "rb") as lines:
        target.write_bytes(b"".join(line for number, line in enumerate(lines, 1) if number not in gone))


def trio(shared):
    """Clear deletions are true by the child's truth, 500 bp or more, and called by three callers in it and a parent."""
    data = shared / "data/hgsvc1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        api.fuse(data / "all.csv", outdir=folder / "real")
        api.cohort([folder / "real"], real := folder / "real.vcf.gz", ped=data / "family.ped")
        parents = read_header(real).parents[CHILD]
        own = genotypes(real).filter(AUTOSOMAL, pl.col(CHILD).str.contains("1"), pl.col("record") == pl.col("primary"))
        absent = len(own.filter(pl.all_horizontal(pl.col(parents) == "0/0"))) / len(own)
        print_table(
            ("Type", "Sites", "Mendelian errors", "Rate", "DENOVO", "Problem"), check_families(real)[:, 3:].rows()
        )

        def called_by_three(sample):
            events = read_candidates(folder / f"real/{sample}.vcf.gz")
            return events.filter(
                "accepted", AUTOSOMAL, pl.col("callers").list.len() >= 3, pl.col("size") >= 500, type="DEL"
            )

        clear, inherited = called_by_three(CHILD), pl.concat(map(called_by_three, parents))
        truth = read_calls([read_records(data / CHILD / "truth.vcf.gz")]).filter(pl.col("dropped").is_null())
        clear = clear.filter(is_true(clear, respell(truth, set(clear["chrom"]))) & is_true(clear, inherited))
        planted, rows = clear.sample(PLANTED, seed=1), ["sample,caller,vcf"]
        for files in (files for files in read_sheet(data / "all.csv") if files.name in parents):
            for caller, path in files.callers.items():
                without(planted, path, folder / f"{files.name}.{caller}.vcf")
                rows.append(f"{files.name},{caller},{files.name}.{caller}.vcf")
        (folder / "sheet.csv").write_text("\n".join(rows))
        api.fuse(folder / "sheet.csv", outdir=folder / "planted")
        inputs = [folder / "planted", folder / f"real/{CHILD}.vcf.gz"]
        api.cohort(inputs, out := folder / "planted.vcf.gz", ped=data / "family.ped")
        flagged = read_sites(out).table.filter(
            pl.col("info").str.contains(";DENOVO="), pl.col("record") == pl.col("primary")
        )
    row = (len(own), absent, int(is_true(planted, flagged).sum()), int((~is_true(flagged, planted)).sum()))
    print_table(
        ("Child's autosomal calls", "0/0 in both parents", f"DENOVO of {PLANTED} planted", "Other DENOVO"), [row]
    )


if __name__ == "__main__":
    run_parts(__doc__, counts, trio)
