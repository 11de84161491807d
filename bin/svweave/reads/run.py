"""`sv-weave genotype`: a sample's reads and a catalogue of sites to a VCF of genotypes."""

import logging
from pathlib import Path

import polars as pl

from svweave.core.errors import InputError
from svweave.core.ploidy import UNKNOWN_SEX, parse_sex
from svweave.io import vcf_writer
from svweave.io.bed import read_bed
from svweave.io.output import staged
from svweave.io.reference import Reference
from svweave.io.vcf_writer import declare, declare_filter, info_item
from svweave.reads.catalog import read_catalog
from svweave.reads.genotyping import genotype_alleles, read_files

logger = logging.getLogger(__name__)

HEADER_LINES = (
    declare_filter("NoReads", "No reads tell the alleles apart, or the sample lacks this chromosome"),
    declare_filter("Unsupported", "Not a structural variant that can be genotyped"),
    declare("INFO", "CATALOG_AF", "A", "Float", "Allele frequency in the catalogue"),
    declare("FORMAT", "GQ", "1", "Integer", "Phred-scaled probability that the genotype is wrong"),
    declare("FORMAT", "PL", "G", "Integer", "Phred-scaled genotype likelihoods, from the reads alone"),
    declare("FORMAT", "DP", "1", "Integer", "Depth of coverage around the breakpoints"),
    declare("FORMAT", "AD", "R", "Integer", "Reads that favour haplotypes without the allele, and with it"),
    declare("FORMAT", "CN", "1", "Integer", "Copy number, from depth against the flanks"),
)


def run_genotype(
    bam: Path,
    fasta: Path,
    catalog: Path,
    out: Path,
    *,
    sample: str | None = None,
    sex: str = UNKNOWN_SEX,
    par: Path | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Write a record for each allele of the catalogue, and return the alleles with their GENOTYPE_COLUMNS."""
    vcf_writer.check_vcf_name(out)
    sex, pars, reference = parse_sex(sex, "--sex"), read_bed(par) if par else None, Reference(fasta)
    sample = _sample_name(bam, reference, sample)
    sites = read_catalog(catalog, reference)
    with staged(out) as partial:
        alleles = sites.alleles.drop("genotype").sort(
            pl.col("chrom").cast(pl.Enum(list(sites.contigs))), "pos", maintain_order=True
        )
        genotypes = genotype_alleles(bam, reference, alleles, sex, pars=pars, threads=threads, compete=True)
        table = alleles.drop("exact", "carriers").hstack(genotypes)
        sex_lines = [] if sex == UNKNOWN_SEX else [f"##SAMPLE=<ID={vcf_writer.escape(sample)},Sex={sex}>"]
        vcf_writer.write_single_sample(partial, _records(table), sites.contigs, [*HEADER_LINES, *sex_lines], sample)
    carried, unknown = table["genotype"].is_in(["0/1", "1/1", "1"]).sum(), table["genotype"].null_count()
    logger.info(f"{sample} carries {carried:,} of {len(table):,} alleles; {unknown:,} have no genotype. Wrote {out}.")
    return table


def _sample_name(bam: Path, reference: Reference, given: str | None) -> str:
    with read_files(bam, reference).open() as regions:
        names = sorted({group["SM"] for group in regions.file.header.to_dict().get("RG", []) if group.get("SM")})
    if len(names) > 1:
        raise InputError(
            f"{bam}: the read groups name several samples ({', '.join(names[:5])}). Keep one with `samtools split`."
        )
    name = given or (names[0] if names else bam.stem)
    if not name.isprintable():
        raise InputError(f"The sample name {name!r} holds a tab or a line break. Give another with --sample.")
    return name


def _records(table: pl.DataFrame) -> pl.DataFrame:
    kind, is_junction = pl.col("type"), pl.col("alt").str.contains(r"[\[\]]")
    is_symbolic = pl.col("alt").str.starts_with("<")
    info = pl.concat_str(
        info_item("SVTYPE", pl.when(is_junction | (kind == "TRA")).then(pl.lit("BND")).otherwise(kind.cast(pl.String))),
        info_item("END", pl.when(is_symbolic & (kind != "TRA").fill_null(True)).then(pl.max_horizontal("pos", "end"))),
        info_item("SVLEN", pl.when(~is_junction).then(pl.when(kind == "DEL").then(-pl.col("size")).otherwise("size"))),
        info_item("CHR2", pl.col("mate_chrom").str.replace_all(";", "%3B", literal=True)),
        info_item("POS2", pl.col("mate_pos")),
        info_item("MATEID", pl.col("mate_id")),
        pl.when(~pl.col("precise")).then(pl.lit(";IMPRECISE")),
        info_item("CATALOG_AF", pl.col("frequency").round(4)),
        ignore_nulls=True,
    )
    values = [
        pl.col("genotype").cast(pl.String).fill_null("./."),
        pl.col("gq"),
        pl.col("pl").cast(pl.List(pl.String)).list.join(","),
        pl.col("depth"),
        pl.format("{},{}", "ref_reads", "alt_reads"),
        pl.col("copy_number"),
    ]
    return table.with_columns(
        CHROM="chrom",
        POS="pos",
        ID="id",
        REF="ref",
        ALT="alt",
        QUAL="qual",
        FILTER=pl.when(kind.is_null())
        .then(pl.lit("Unsupported"))
        .when(pl.col("genotype").is_null())
        .then(pl.lit("NoReads"))
        .otherwise(pl.lit("PASS")),
        INFO=info.str.strip_prefix(";").replace("", "."),
        FORMAT=pl.lit("GT:GQ:PL:DP:AD:CN"),
        SAMPLE=pl.concat_str([value.cast(pl.String).fill_null(".") for value in values], separator=":"),
    )
