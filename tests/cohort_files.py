"""Small VCFs in and out of the cohort commands."""

import gzip
from dataclasses import dataclass

from call_text import save, tabbed, vcf
from svweave.cohort.run import run_cohort

CONTIGS = {"chr1": 1_000_000, "chr2": 1_000_000, "chr10": 1_000_000}
GRCH38 = {"chr1": 248_956_422, "chrX": 156_040_895, "chrY": 57_227_415}


def call(pos, alt, info=".", genotype="0/1", chrom="chr1", name=".", passed="PASS"):
    return f"{chrom} {pos} {name} N {alt} . {passed} {info} GT {genotype}"


def deletion(pos, end, info="", **more):
    return call(pos, "<DEL>", f"END={end}{info}", **more)


def clear_deletion(pos, end, **more):
    return deletion(pos, end, ";PROB=0.99;CALLERS=delly,lumpy,manta", **more)


def write_sample(path, sample, records, contigs=CONTIGS, meta=()):
    return save(path, vcf(*records, samples=[sample], contigs=contigs, meta=meta))


def write_samples(folder, contigs=CONTIGS, **samples):
    return [write_sample(folder / f"{name}.vcf", name, records, contigs) for name, records in samples.items()]


def merge(folder, paths, name="cohort.vcf.gz", **options):
    run_cohort(paths, folder / name, **options)
    return sites_of(folder / name)


def write_ped(folder, *lines):
    lines = lines or ("F dad 0 0 1 1", "F mum 0 0 2 1", "F kid dad mum 1 2")
    return save(folder / "family.ped", tabbed(*lines))


@dataclass
class Site:
    chrom: str
    pos: int
    id: str
    ref: str
    alt: str
    info: dict
    cells: dict
    keys: list

    @property
    def genotypes(self):
        return {name: cell.partition(":")[0] for name, cell in self.cells.items()}

    def value(self, sample, key):
        return dict(zip(self.keys, self.cells[sample].split(":"), strict=False)).get(key, ".")


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def sites_of(path):
    names, *rows = (line.split("\t") for line in text_of(path).splitlines() if not line.startswith("##"))
    return [
        Site(
            *(row[0], int(row[1]), *row[2:5]),
            info=dict(item.partition("=")[::2] for item in row[7].split(";")),
            cells=dict(zip(names[9:], row[9:], strict=True)),
            keys=row[8].split(":") if row[8:] else [],
        )
        for row in rows
    ]
