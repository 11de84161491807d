"""Small VCFs in and out of the cohort commands."""

import gzip
from dataclasses import dataclass

from call_text import save, vcf

CONTIGS = {"chr1": 1_000_000, "chr2": 1_000_000, "chr10": 1_000_000}


def call(pos, alt, info=".", genotype="0/1", chrom="chr1", name=".", passed="PASS"):
    return f"{chrom} {pos} {name} N {alt} . {passed} {info} GT {genotype}"


def deletion(pos, end, info="", **more):
    return call(pos, "<DEL>", f"END={end}{info}", **more)


def write_sample(path, sample, records, contigs=CONTIGS):
    return save(path, vcf(*records, samples=[sample], contigs=contigs))


def write_samples(folder, **samples):
    return [write_sample(folder / f"{name}.vcf", name, records) for name, records in samples.items()]


@dataclass
class Site:
    chrom: str
    pos: int
    id: str
    ref: str
    alt: str
    info: dict
    cells: dict


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def sites_of(path):
    names, *rows = (line.split("\t") for line in text_of(path).splitlines() if not line.startswith("##"))
    return [
        Site(
            *(row[0], int(row[1]), *row[2:5]),
            info=dict(item.partition("=")[::2] for item in row[7].split(";")),
            cells=dict(zip(names[9:], row[9:], strict=True)),
        )
        for row in rows
    ]
