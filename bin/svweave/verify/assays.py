"""An assay for each target, laid out as in the FusorSV paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import polars as pl

from svweave.core.calls import Strands
from svweave.core.contig_names import aliases, used_contigs
from svweave.core.errors import InputError
from svweave.verify.oligos import (
    DROPLET_PRODUCT_BP,
    MAX_PRODUCT_BP,
    Binding,
    Bindings,
    Oligo,
    can_mix,
    can_pair,
    is_unique,
    list_droplet_assays,
    list_primers,
)
from svweave.verify.source import JUNCTION_COLUMNS, place

FLANKS_BP = (500, 750)
MARGIN_BP = 200  # Left free beside a breakpoint, which callers place only roughly.
DROPLET_WINDOW_BP = 1_000
DROPLET_STEPS = (0, 1, -1, 2, -2, 3, -3)  # Windows to try, counted from the middle one.
MAX_SPANNED_DUPLICATION_BP = 500  # Where ddPCR fails, PCR across one this short shows a longer product.
MAX_CHOICES = 8  # Of unique primers for each role.

ASSAY_COLUMNS = pl.Schema(
    {
        **dict.fromkeys(("target", "call", "type", "chrom"), pl.String()),
        **dict.fromkeys(("start", "end"), pl.Int64()),
        **dict.fromkeys(("assay", "reaction"), pl.String()),
        **dict.fromkeys(("reference_product_bp", "variant_product_bp"), pl.Int64()),
        "note": pl.String(),
        **{
            role + suffix: dtype
            for role in ("primer_1", "primer_2", "probe")
            for suffix, dtype in (
                ("_name", pl.String()),
                ("", pl.String()),
                ("_start", pl.Int64()),
                ("_tm", pl.Float64()),
            )
        },
    }
)


class Genome(Protocol):
    @property
    def contigs(self) -> Mapping[str, int | None]: ...

    def template(self, chrom: str, start: int, end: int) -> str:
        """The bases from `start` to `end` or the contig's end, in capitals, with N where no primer may lie."""

    def bindings(self, sequences: Sequence[str], chrom: str) -> Bindings: ...


@dataclass(frozen=True)
class Site:
    chrom: str
    start: int
    end: int
    type: str
    size: int | None
    mate_chrom: str | None = None
    mate_pos: int | None = None
    strands: str | None = None  # For each side of a translocation: + if the bases to its left are joined, else -.


Oligos = dict[str, Oligo]  # By role: F, R and P, or A to D.


def design_assays(targets: pl.DataFrame, genome: Genome) -> Iterator[pl.DataFrame]:
    """For each target, ASSAY_COLUMNS with a row for each reaction, or one row whose note says why it has none."""
    designs: dict[Site, tuple[str, Oligos | str]] = {}
    for number, (target, site) in enumerate(
        zip(targets.iter_rows(named=True), _sites(targets, genome), strict=True), 1
    ):
        label = target.get("target") or f"row{number}"
        if site not in designs:  # Samples that share a variant share its oligos.
            designs[site] = label, _design(site, genome)
        owner, oligos = designs[site]
        rows = [{"note": f"No assay: {oligos}."}] if isinstance(oligos, str) else _reactions(site, oligos, owner)
        shared = {
            "target": label,
            "call": target["call"],
            **{name: getattr(site, name) for name in ("type", "chrom", "start", "end")},
        }
        yield pl.DataFrame([shared | row for row in rows], schema=ASSAY_COLUMNS)


def order_sheet(assays: pl.DataFrame) -> pl.DataFrame:
    """Each oligo once, in the columns of suppliers' bulk order forms."""
    oligos = pl.concat(
        assays.select(name=f"{role}_name", sequence=role, probe=pl.lit(role == "probe"))
        for role in ("primer_1", "primer_2", "probe")
    )
    return (
        oligos.drop_nulls()
        .unique()
        .sort("name")
        .select(
            "name",
            "sequence",
            scale=pl.when("probe").then(pl.lit("100nm")).otherwise(pl.lit("25nm")),
            purification=pl.when("probe").then(pl.lit("HPLC")).otherwise(pl.lit("STD")),
            modification=pl.when("probe").then(pl.lit("5' FAM and 3' dark quencher")),
        )
    )


def _sites(targets: pl.DataFrame, genome: Genome) -> list[Site]:
    spellings = aliases(used_contigs(targets), genome.contigs)
    sites = []
    for index, (chrom, start, end, kind, size, mate_chrom, mate_pos, strands) in enumerate(
        targets.select("chrom", "start", "end", "type", "size", *JUNCTION_COLUMNS).rows()
    ):
        where = place(targets[index])
        if None in (chrom, start, end, kind) or start < 0 or end < start + (kind in ("DEL", "DUP", "INV")):
            raise InputError(f"{where}needs a chrom, a type such as DEL, and a start and later end in plain digits.")
        name = spellings.get(chrom)
        if name is None or end > (genome.contigs[name] or 0):
            raise InputError(
                f"{where}{chrom}:{start}-{end} is not in the reference. Give the one the calls were made on."
            )
        if kind == "TRA":
            sites.append(Site(name, start, start, kind, None, spellings.get(mate_chrom), mate_pos, strands))
            continue
        sites.append(Site(name, start, start if kind == "INS" else end, kind, size if kind == "INS" else end - start))
    return sites


def _design(site: Site, genome: Genome) -> Oligos | str:
    """The oligos, or why there are none."""
    if site.type == "TRA" and not (site.mate_chrom and site.mate_pos and site.strands in Strands.categories):
        return "translocations need a mate_chrom of the reference, a mate_pos, and strands such as +-"
    if site.type == "DUP":
        oligos = _design_droplet(site, genome)
        if not isinstance(oligos, str) or site.end - site.start > MAX_SPANNED_DUPLICATION_BP:
            return oligos
    for flank_bp in FLANKS_BP:
        if not isinstance(oligos := _design_pcr(site, genome, flank_bp), str):
            break
    return oligos


def _windows(site: Site, flank_bp: int) -> dict[str, tuple[str, int, int, bool]]:
    """Where each primer may lie, and whether it points forward."""

    def facing(chrom: str, position: int, forward: bool) -> tuple[str, int, int, bool]:
        if forward:
            return chrom, position - flank_bp, position - MARGIN_BP, True
        return chrom, position + MARGIN_BP, position + flank_bp, False

    if site.mate_chrom and site.mate_pos and site.strands:
        first, second = (sign == "+" for sign in site.strands)
        return {"F": facing(site.chrom, site.start, first), "R": facing(site.mate_chrom, site.mate_pos, second)}
    left, right = facing(site.chrom, site.start, True), facing(site.chrom, site.end, False)
    if site.type != "INV":
        return {"F": left, "R": right}
    margin = min(MARGIN_BP, (site.end - site.start) // 4)  # The paper's would leave a small inversion no inside.
    return {
        "A": left,
        "D": right,
        "B": (site.chrom, site.start + margin, min(site.start + flank_bp, site.end - margin), False),
        "C": (site.chrom, max(site.end - flank_bp, site.start + margin), site.end - margin, True),
    }


def _design_pcr(site: Site, genome: Genome, flank_bp: int) -> Oligos | str:
    choices: dict[str, list[Oligo]] = {}
    every: dict[str, Sequence[Binding]] = {}
    for role, (chrom, low, high, forward) in _windows(site, flank_bp).items():
        low, high = max(low, 0), max(high, 0)
        primers = list_primers(genome.template(chrom, low, high), low, forward)
        if not primers:
            return f"no primer {role} meets the limits in {chrom}:{low}-{high} (GC content, SNPs, Ns or contig end)"
        every |= genome.bindings([primer.sequence for primer in primers], chrom)
        choices[role] = [primer for primer in primers if is_unique(primer, chrom, every)][:MAX_CHOICES]
        if not choices[role]:
            return f"no primer {role} in {chrom}:{low}-{high} is unique in the genome"
    found = _combine({}, choices, _pairs(site), every)
    return found or "every choice of primers forms a hairpin or dimer, or also amplifies another place"


def _combine(
    chosen: Oligos, choices: dict[str, list[Oligo]], pairs: Sequence[str], bindings: Bindings
) -> Oligos | None:
    """Fill the remaining roles, best primer first, so that every pair can share a tube."""
    if len(chosen) == len(choices):
        return chosen
    role = list(choices)[len(chosen)]
    partners = [oligo for other, oligo in chosen.items() if role + other in pairs or other + role in pairs]
    for primer in choices[role]:
        fits = all(can_pair(primer, partner, bindings) for partner in partners)
        if fits and (found := _combine(chosen | {role: primer}, choices, pairs, bindings)):
            return found
    return None


def _design_droplet(site: Site, genome: Genome) -> Oligos | str:
    if site.end - site.start < DROPLET_PRODUCT_BP[0]:
        return f"the duplication is shorter than a ddPCR product of {DROPLET_PRODUCT_BP[0]} bp"
    reason = "no primers and probe inside the duplication meet the limits (length, GC content, SNPs or Ns)"
    for step in DROPLET_STEPS:
        begin = (site.start + site.end - DROPLET_WINDOW_BP) // 2 + step * DROPLET_WINDOW_BP
        low, high = max(begin, site.start), min(begin + DROPLET_WINDOW_BP, site.end)
        options = list_droplet_assays(genome.template(site.chrom, low, high), low) if low < high else []
        bindings = genome.bindings([primer.sequence for option in options for primer in option[:2]], site.chrom)
        for forward, reverse, probe in options:
            unique = is_unique(forward, site.chrom, bindings) and is_unique(reverse, site.chrom, bindings)
            if unique and can_pair(forward, reverse, bindings) and can_mix(forward, reverse, probe):
                return {"F": forward, "R": reverse, "P": probe}
            reason = "no oligos inside the duplication are unique in the genome and free of hairpins and dimers"
    return reason


def _pairs(site: Site) -> tuple[str, ...]:
    return ("AB", "CD", "AC", "BD") if site.type == "INV" else ("FR",)


def _reactions(site: Site, oligos: Oligos, owner: str) -> list[dict[str, Any]]:
    rows = []
    for pair in _pairs(site):
        reference_bp, variant_bp = _products(site, oligos[pair[0]], oligos[pair[1]], "P" in oligos)
        row: dict[str, Any] = {
            "assay": "ddPCR" if "P" in oligos else "PCR",
            "reaction": "/".join(pair),
            "reference_product_bp": reference_bp,
            "variant_product_bp": variant_bp,
            "note": _note(site, reference_bp, variant_bp, "P" in oligos),
        }
        for column, role in zip(("primer_1", "primer_2", "probe"), pair + "P", strict=True):
            if oligo := oligos.get(role):
                row[column], row[f"{column}_name"] = oligo.sequence, f"{owner}_{role}"
                row[f"{column}_start"], row[f"{column}_tm"] = oligo.start, round(oligo.tm, 1)
        rows.append(row)
    return rows


def _products(site: Site, first: Oligo, second: Oligo, droplet: bool) -> tuple[int | None, int | None]:
    """Product lengths on the reference and on the variant allele; None for no product, or an unknown one."""
    if site.type == "TRA":
        sides = zip((first, second), (site.start, site.mate_pos or 0), strict=True)
        return None, sum(at - oligo.start if oligo.forward else oligo.end - at + 1 for oligo, at in sides)
    if first.forward == second.forward:  # They face each other only once the inner one is inverted.
        ends = (first.start, second.start) if first.forward else (first.end, second.end)
        return None, abs(site.start + site.end - sum(ends))
    span = second.end - first.start
    if site.size is None or site.type == "INV":
        return span, None
    return span, span + (0 if droplet else -site.size if site.type == "DEL" else site.size)


def _note(site: Site, reference_bp: int | None, variant_bp: int | None, droplet: bool) -> str | None:
    if site.type == "TRA":
        return f"Only the junction gives a product. Primer R lies on {site.mate_chrom}."
    if droplet:
        return "The variant allele has two or more copies of the product, and the reference one."
    if site.size is None:
        return "The insertion's length is unknown: expect a longer product."
    for allele, length in (("reference", reference_bp), ("variant", variant_bp)):
        if length and length > MAX_PRODUCT_BP:
            return f"The {allele} product needs long-range PCR."
    return None
