"""Callers' own tables, rewritten as VCF records line for line, so that one reader interprets everything."""

import re
from collections.abc import Callable
from pathlib import Path, PurePath

from svweave.core.errors import InputError

COLUMNS = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", "sample"]
Convert = Callable[[list[str]], str]


def native_to_vcf(path: Path, text: str, sample: str | None) -> list[str] | None:
    """One VCF line for each line of `text`, blank where it holds no call; None if it is no table that we know."""
    lines = re.split(r"\r?\n|\r", text)
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if re.match(r'("?\w*"?\t)?"?seqnames"?\t', first):
        return _cnmops(path, lines, first, sample)
    for name, pattern, convert in FORMATS:
        if re.match(pattern, first):
            return [_converted(path, number, line, name, convert) for number, line in enumerate(lines, 1)]
    return [] if not first and "#Chr1\tPos1" in text else None


def _converted(path: Path, number: int, line: str, name: str, convert: Convert) -> str:
    if not line.strip() or line.startswith("#"):
        return ""
    try:
        return convert([cell.strip() for cell in line.split("\t")])
    except (ValueError, KeyError, OverflowError):
        raise InputError(f"{path}, line {number}: not a whole {name} row. Run the caller again.") from None


def _record(chrom: str, pos: int, alt: str, info: str, qual: str = ".", passed: bool = True, cn: str = ".") -> str:
    return f"{chrom}\t{pos}\t.\tN\t{alt}\t{qual}\t{'PASS' if passed else 'LowQual'}\t{info}\tCN\t{cn}"


def _with_point(number: str) -> str:
    """In INFO, a decimal comma would make two numbers of one."""
    return number.replace(",", ".")


def _breakdancer(cells: list[str]) -> str:
    chrom, pos, _, mate_chrom, mate_pos, _, kind, size, score, pairs, *_ = cells
    alt = {"ITX": "DUP", "CTX": "TRA"}.get(kind, kind)  # ITX is its name for pairs that face outwards.
    info = f"IMPRECISE;CHR2={mate_chrom};END={int(mate_pos)};SVLEN={int(size)};PE={int(pairs)}"
    return _record(chrom, int(pos), f"<{alt}>", info, qual=score)


def _read_depth(cells: list[str]) -> str:
    """CNVnator, and CNVpytor, which adds two columns."""
    kind, region, _, *numbers = cells
    depth, p1, p2, p3, p4, q0, *_ = map(_with_point, numbers)
    chrom, span = region.rsplit(":", 1)
    first, last = map(int, span.split("-"))
    info = f"IMPRECISE;END={last};natorRD={depth};natorP1={p1};natorP2={p2};natorP3={p3};natorP4={p4};natorQ0={q0}"
    return _record(chrom, first - 1, {"deletion": "<DEL>", "duplication": "<DUP>"}[kind], info)


def _breakseq(cells: list[str]) -> str:
    chrom, _, kind, first, last, score, _, _, attributes = cells
    tags = {key: value for key, _, value in (item.strip().partition(" ") for item in attributes.split(";"))}
    info = f"END={int(last)};" + ";".join(f"{key}={tags[key]}" for key in ("PE", "ABC") if key in tags)
    alt = {"Deletion": "<DEL>", "Insertion": "<INS>"}[kind]
    return _record(chrom, int(first) - 1, alt, info, qual=score, passed=tags.get("QUAL", "PASS").startswith("PASS"))


def _hydra(cells: list[str]) -> str:
    """Each side is the span of the supporting reads, and the junction is at the end they point to."""
    chrom, start, end, mate_chrom, mate_start, mate_end, _, pairs, strand, mate_strand, *_ = cells
    pos = {"+": int(end), "-": int(start) + 1}[strand]
    mate = {"+": f"]{mate_chrom}:{int(mate_end)}]", "-": f"[{mate_chrom}:{int(mate_start) + 1}["}[mate_strand]
    return _record(chrom, pos, f"N{mate}" if strand == "+" else f"{mate}N", f"IMPRECISE;PE={int(pairs)}")


def _cnmops(path: Path, lines: list[str], header: str, sample: str | None) -> list[str]:
    names = header.replace('"', "").rstrip(" ").split("\t")
    samples = set()

    def convert(cells: list[str]) -> str:
        # R writes row names with no column name of their own.
        row = dict(zip(names, (cell.strip('"') for cell in cells[-len(names) :]), strict=True))
        if row["seqnames"] == "seqnames":
            return ""
        samples.add(row.get("sampleName", ""))
        first, last = (int(float(row[name])) for name in ("start", "end"))
        info = _with_point(f"IMPRECISE;END={last};MEDIAN={row.get('median', '.')};MEAN={row.get('mean', '.')}")
        record = _record(row["seqnames"], first - 1, "<CNV>", info, cn=row["CN"].removeprefix("CN"))
        return f"{record}\t{row.get('sampleName', '')}"

    records = [_converted(path, number, line, "cn.MOPS", convert) for number, line in enumerate(lines, 1)]
    if len(samples) < 2:
        return records
    chosen = choose_sample(path, sorted(samples), sample)
    return [line if line.endswith(f"\t{chosen}") else line.replace("<CNV>", "<*>") for line in records]


def choose_sample(path: Path, names: list[str], sample: str | None) -> str:
    """The one of several names that is `sample`, or else its alignment file, after which some callers name it."""
    files = [name for name in names if re.sub(r"\.(bam|cram)$", "", PurePath(name).name) == sample]
    if len(chosen := [name for name in names if name == sample] or files) == 1:
        return chosen[0]
    listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
    if sample is None:
        raise InputError(
            f"{path}: holds several samples ({listed}). Split it, or take one out with `normalize --sample`."
        )
    raise InputError(f"{path}: holds several samples ({listed}), and none is '{sample}'. Use one of those names.")


FORMATS: tuple[tuple[str, str, Convert], ...] = (
    ("BreakDancer", r"[^\t]+\t\d+\t\d+\+\d+-\t", _breakdancer),
    ("CNVnator", r"(deletion|duplication)\t", _read_depth),
    ("BreakSeq", r"[^\t]+\t[^\t]+\t(Deletion|Insertion)\t", _breakseq),
    ("Hydra", r"([^\t]+\t\d+\t\d+\t){2}[^\t]+\t\d+\t[+-]\t[+-]", _hydra),
)
