"""Genes from GFF3 or GTF, and how variants hit them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from svweave.cohort.reader import line_blocks
from svweave.cohort.similar import both_sides
from svweave.core.contig_names import Contigs, aliases, respell, used_contigs
from svweave.core.errors import InputError
from svweave.core.kernels.intervals import CONTIG_STRIDE, covered_bases
from svweave.core.matching import contig_offsets

COLUMNS = ("chrom", "source", "kind", "start", "end", "score", "strand", "phase", "attributes")
NAME_KEYS = ("gene_name", "Name", "gene", "gene_id")
CODING = ("CDS", "start_codon", "stop_codon")
MAX_DEPTH = 5  # Of GFF3's tree of features.
IS_GENE = pl.col("kind").str.ends_with("gene")
IS_EXON = pl.col("kind").is_in([*CODING, "exon"]) | pl.col("kind").str.to_lowercase().str.ends_with("utr")


@dataclass(frozen=True)
class Genes:
    genes: pl.DataFrame  # `gene` (the row), `name`, `chrom`, `start` and `end`.
    exons: pl.DataFrame  # `gene`, `start`, `end` and `coding`, of all its transcripts.


def read_genes(path: Path, contigs: Contigs) -> Genes:
    """Spelled as in `contigs`. An annotation of another genome is refused."""
    features = pl.concat(_features(path), rechunk=True)
    if features["parent"].count():
        features = features.with_columns(key=_roots(features))
    members = features.filter(IS_GENE | IS_EXON).select("chrom", "key").drop_nulls().unique()
    # A gene's own line gives its extent and name. Without one, its transcripts and exons do.
    features = features.join(members, ["chrom", "key"], maintain_order="left")
    is_top = pl.col("parent").is_null()
    rank = is_top.cast(pl.Int8) + (is_top & IS_GENE)
    genes = (
        features.filter(rank == rank.max().over("chrom", "key"))
        .group_by("chrom", "key", maintain_order=True)
        .agg(pl.min("start"), pl.max("end"), pl.col("name").drop_nulls().first())
        .with_columns(name=pl.coalesce("name", "key"))
        .with_row_index("gene")
    )
    if not len(genes):
        raise InputError(f"{path}: has no gene, exon or CDS with an ID or gene_id. Give a GFF3 or GTF file of genes.")
    exons = features.filter(IS_EXON).join(genes.select("chrom", "key", "gene"), ["chrom", "key"])
    _check_genome(path, genes := respell(genes, contigs), contigs)
    names = pl.Series([unquote(name) for name in genes["name"]])
    exons = exons.select("gene", "start", "end", coding=pl.col("kind").is_in(CODING))
    return Genes(genes.drop("key").with_columns(name=names), exons)


def _features(path: Path) -> Iterator[pl.DataFrame]:
    """`chrom`, `kind`, `start`, `end`, `name`, `parent`, and `key`: GFF3's ID, or GTF's gene_id."""
    attributes, count = pl.col("attributes"), 0

    def value(key: str) -> pl.Expr:
        return attributes.str.extract(rf'(?:^|;) *{key}[= ] *"*([^;"]+)').str.strip_chars()

    for lines in line_blocks(path):
        sequences = next((n for n, line in enumerate(lines) if line.startswith(("##FASTA", ">"))), None)
        text = pl.DataFrame({"text": lines[:sequences]}, {"text": pl.String}).with_row_index("line", count + 1)
        text = text.filter(~pl.col("text").str.contains(r'^("?#|track\b|browser\b|\s*$)'))
        table = text.hstack(text["text"].str.splitn("\t", len(COLUMNS)).struct.rename_fields(COLUMNS).struct.unnest())
        table = table.with_columns(pl.col("start", "end").str.strip_chars().cast(pl.Int64, strict=False))
        is_whole = attributes.is_not_null() & (pl.col("start") <= pl.col("end")).fill_null(False)
        if len(bad := table.filter(~is_whole)):
            raise InputError(
                f"{path}, line {bad['line'][0]}: expected GFF3 or GTF, with nine columns separated by tabs and a start "
                f"and an end in the fourth and fifth, but found {bad['text'][0][:60]!r}. Mend the line."
            )
        table = table.with_columns(attributes.str.strip_chars('"'), pl.col("chrom", "kind").str.strip_chars(' "'))
        is_gff = attributes.str.contains(r"^[^ ;=]+=")
        gff, gtf = table.filter(is_gff), table.filter(~is_gff)
        # Names are read only where they may be needed: most lines are exons.
        table = pl.concat(
            [
                gff.with_columns(key=value("ID"), parent=value("Parent").str.split(",")).explode("parent"),
                gtf.with_columns(key=value("gene_id"), parent=pl.lit(None, pl.String)),
            ]
        ).with_columns(
            pl.when(pl.col("parent").is_null(), IS_GENE | pl.col("key").is_first_distinct()).then(attributes)
        )
        keys = [key for key in NAME_KEYS if table["attributes"].str.contains(key, literal=True).any()]
        name = pl.coalesce(*map(value, keys), pl.lit(None, pl.String))
        yield table.select("chrom", "kind", pl.col("start") - 1, "end", "key", "parent", name=name)
        count += len(lines)
        if sequences is not None:
            return


def _roots(features: pl.DataFrame) -> pl.Series:
    """The ID at the top of each feature's tree."""
    links = features.filter(~IS_EXON).select("key", "parent").drop_nulls().unique("key", keep="first")
    roots = features["parent"].fill_null(features["key"])
    for _ in range(MAX_DEPTH):
        if not roots.is_in(links["key"].implode()).any():
            break
        roots = roots.replace(links["key"], links["parent"])
    return roots


def _check_genome(path: Path, genes: pl.DataFrame, contigs: Contigs) -> None:
    if contigs and not aliases(used_contigs(genes), contigs):
        raise InputError(
            f"{path}: its contigs (such as {genes['chrom'][0]}) are none of the VCF's (such as {next(iter(contigs))}). "
            "Use an annotation that names them alike, such as GENCODE's or Ensembl's."
        )
    lengths = pl.col("chrom").replace_strict(contigs, default=None, return_dtype=pl.Int64)
    if contigs and len(beyond := genes.filter(pl.col("start") >= lengths)):
        raise InputError(
            f"{path}: the gene {beyond['name'][0]} lies past the end of {beyond['chrom'][0]}, so this is another "
            "genome build than the VCF's. Use the annotation of the same build."
        )


def gene_hits(sites: pl.DataFrame, annotation: Genes) -> pl.DataFrame:
    """`record`, `name` and `effect` for each gene that a site hits, in order. A point stands as the base before it."""
    places = both_sides(sites).select(
        "record", "chrom", "type", "end", start=pl.min_horizontal("start", pl.col("end") - 1)
    )
    offsets = contig_offsets(pl.concat([places["chrom"], annotation.genes["chrom"]]))
    on_axis = [pl.Series(own) for own in np.split(offsets, [len(places)])]
    places = places.with_columns(low=on_axis[0] + pl.col("start"), high=on_axis[0] + pl.col("end"))
    genes = annotation.genes.select("gene", "name", first=on_axis[1] + pl.col("start"), last=on_axis[1] + pl.col("end"))
    hits = places.join_where(genes, pl.col("low") < pl.col("last"), pl.col("high") > pl.col("first"))

    def hits_own(exons: pl.DataFrame) -> pl.Series:
        """Each gene is given an axis of its own, so that only its own exons count."""
        by_gene = pl.col("start", "end") + pl.col("gene").cast(pl.Int64) * CONTIG_STRIDE
        return pl.Series(covered_bases(*hits.select(by_gene).to_numpy().T, *exons.select(by_gene).to_numpy().T) > 0)

    starts_inside, ends_inside = pl.col("low") > pl.col("first"), pl.col("high") < pl.col("last")
    is_interval = pl.col("type").is_in(["DEL", "DUP", "INV"])
    region = (
        pl.when(is_interval & ~starts_inside & ~ends_inside)
        .then(pl.lit("whole_gene"))
        .when(hits_own(annotation.exons.filter("coding")))
        .then(pl.lit("coding_exon"))
        .when(hits_own(annotation.exons) | ~pl.col("gene").is_in(annotation.exons["gene"].unique().implode()))
        .then(pl.lit("noncoding_exon"))
        .otherwise(pl.lit("intron"))
    )
    is_cut = (pl.col("type") == "TRA") | (is_interval & (starts_inside != ends_inside))
    effect = pl.concat_str(region, pl.when(is_cut).then(pl.lit("&breakpoint")), ignore_nulls=True)
    return hits.with_columns(effect=effect).sort("record", "first", "gene").select("record", "name", "effect")
