"""Chain files, and the two VCFs that a liftover writes."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from svweave.cohort.liftover import FAILURES, MoveBase
from svweave.cohort.reader import Sites
from svweave.cohort.vcf import updated_lines, without_keys
from svweave.core.contig_names import Contigs, aliases
from svweave.core.contigs import contig_key
from svweave.core.errors import InputError
from svweave.io import vcf_writer
from svweave.io.compressed import read_bytes
from svweave.io.reference import Reference
from svweave.io.vcf_writer import SITE_COLUMNS, declare, info_item

CHAIN_LINE = re.compile(r"^chain\s+\S+\s+(\S+)\s+(\d+)\s+\S+\s+\d+\s+\d+\s+(\S+)\s+(\d+)", re.MULTILINE)
PLACE_KEYS = ("SVTYPE", "END", "SVLEN", "CHR2", "POS2", "END2", "MATEID", "IMPRECISE", "CIPOS", "CIEND")
LIFTED_LINE = declare("INFO", "LIFTED_FROM", "1", "String", "Contig and position before the liftover")
UNLIFTED_LINE = declare("INFO", "UNLIFTED", "1", "String", ". ".join(map(": ".join, FAILURES.items())))

Genotypes = Callable[[int], bytes]  # A record's number to its text from FORMAT on.


def read_chain(path: Path, old: Contigs, new: Reference) -> MoveBase:
    """Move bases between the two builds, each spelled as its own files spell it."""
    from liftover import ChainFile  # It loads an HTTP client, which would slow every cohort command.

    pairs = CHAIN_LINE.findall(read_bytes(path).decode(errors="replace"))
    if not pairs:
        raise InputError(f"{path}: not a chain file. Give one in UCSC's format, plain or gzipped.")
    sources = _spellings(path, {name: int(length) for name, length, _, _ in pairs}, old, "starts from", "the VCF")
    targets = _spellings(path, {name: int(length) for _, _, name, length in pairs}, new.contigs, "leads to", new.path)
    in_chain = {ours: theirs for theirs, ours in sources.items()}
    try:
        chain = ChainFile(str(path), one_based=False)
    except (ValueError, RuntimeError, IndexError) as error:
        raise InputError(f"{path}: the chain file is damaged ({error}). Download it again.") from None

    def move(contig: str, position: int) -> list[tuple[str, int, str]]:
        places = chain[in_chain[contig]][position] if contig in in_chain else []
        return [(targets[name], place, strand) for name, place, strand in places if name in targets]

    return move


def _spellings(path: Path, lengths: dict[str, int], contigs: Contigs, verb: str, owner: str | Path) -> dict[str, str]:
    """From the chain's names on one side to ours. Lengths catch a chain that runs the wrong way."""
    shared = aliases(lengths, contigs)
    unlike = [name for name in shared if contigs[shared[name]] not in (None, lengths[name])]
    # hg19 and GRCh37 differ only in MT, which is then left unlifted.
    if (contigs and not shared) or any(contig_key(name) != "MT" for name in unlike):
        raise InputError(
            f"{path}: the chain {verb} another build than that of {owner} (see contig {[*unlike, *lengths][0]}). "
            "Use the chain from the VCF's build to that of --fasta."
        )
    return {name: spelling for name, spelling in shared.items() if name not in unlike}


def write_lifted(path: Path, sites: Sites, moved: pl.DataFrame, genotypes: Genotypes, reference: Reference) -> None:
    """`moved` is the sites after `lift`, each once. IDs stay, so that records can be matched between builds."""
    records = moved.filter(pl.col("failure").is_null()).with_columns(ID="id")
    records = vcf_writer.with_mates(vcf_writer.sort_sites(records, reference.contigs), reference.contigs)
    old = sites.table[records["record"]]
    first, second = pl.format("{}:{}", "chrom", "start"), pl.format("{}:{}", "mate_chrom", "mate_pos")
    origin = pl.when(records["ID"] == old["id"]).then(first).otherwise(second)
    rest = (
        without_keys(pl.col("text"), [*PLACE_KEYS, "LIFTED_FROM", "UNLIFTED"])
        .str.extract(r"([^\t]*)$")
        .replace(".", None)
    )
    records = vcf_writer.with_site_columns(
        records.hstack(old.select(origin=origin, rest=rest)), reference
    ).with_columns(
        QUAL=pl.col("text").str.split("\t").list.get(SITE_COLUMNS.index("QUAL")),
        FILTER="filter",
        INFO=pl.concat_str("INFO", "rest", pl.format("LIFTED_FROM={}", "origin"), separator=";", ignore_nulls=True),
    )
    others = [line for line in sites.header.meta if not line.startswith(("##reference=", "##pseudoautosomal="))]
    header = vcf_writer.header(reference.contigs, updated_lines([LIFTED_LINE], others), sites.header.samples)
    _write(path, header, records.with_columns(text=pl.concat_str(SITE_COLUMNS, separator="\t")), genotypes)


def write_unlifted(path: Path, sites: Sites, moved: pl.DataFrame, genotypes: Genotypes) -> None:
    """The records that did not move, as they were, with the reason."""
    failures = moved.select("primary", "failure").drop_nulls()
    records = sites.table.join(failures, "primary", maintain_order="left")
    text = without_keys(pl.col("text"), ["UNLIFTED"]) + info_item("UNLIFTED", pl.col("failure"))
    header = sites.header.text(list(dict.fromkeys([*sites.header.meta, UNLIFTED_LINE])))
    _write(path, header, records.with_columns(text=text), genotypes)


def _write(path: Path, header: str, records: pl.DataFrame, genotypes: Genotypes) -> None:
    with vcf_writer.indexed_vcf(path, max(records["end"], default=0)) as write:
        write(header.encode())
        for text, record in records.select("text", "record").iter_rows():
            write(f"{text}\t".encode() + genotypes(record))
