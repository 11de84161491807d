"""Callers' own tables, rewritten as VCF records line for line, so that one reader interprets everything."""

import re
from collections.abc import Callable
from pathlib import Path

from svweave.callsets.bed_calls import bed_converter
from svweave.callsets.sample_names import SampleNames
from svweave.callsets.table_rows import Convert, Record, breakend
from svweave.core.errors import InputError
from svweave.io.tables import decode_text

DEPTH_TYPES = {"deletion": "<DEL>", "duplication": "<DUP>", "cnnloh": "<LOH>"}
CNVPYTOR_METHOD = re.compile(r"(rd|baf|combined)_(mean_shift|mosaic|germline)\w*")


def native_to_vcf(path: Path, data: bytes, sample: str | None) -> list[str]:
    """One VCF line for each line of a table, blank where it holds no call."""
    if not data.strip():
        raise InputError(
            f"{path}: the file is empty, as when a caller crashes. Run it again, leave its row out if it did not run, "
            "or give a VCF header with no records if it saw nothing."
        )
    lines = re.split(r"\r?\n|\r", decode_text(path, data))
    name, convert = _recognise(path, lines)
    records = [_converted(path, number, line, name, convert) for number, line in enumerate(lines, 1)]
    chosen = SampleNames(path, {record.sample for record in records if record}).choose(sample)
    return [record.as_line(record.sample == chosen) if record else "" for record in records]


def _recognise(path: Path, lines: list[str]) -> tuple[str, Convert]:
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if not first and any(line.startswith("#Chr1\tPos1\tOrientation1") for line in lines):
        return "BreakDancer", _breakdancer
    for name, pattern, converter in FORMATS:
        if re.match(pattern, first):
            return name, converter(first)
    if not lines[0].startswith("##fileformat=VCF") and (found := bed_converter(path, lines)):
        return found
    raise InputError(
        f"{path}: no #CHROM line, and not BED, BEDPE or a caller's table that sv-weave knows. Give the caller's VCF or "
        "BCF with its header, or a table separated by tabs, as UTF-8 text with Unix or Windows line ends."
    )


def _converted(path: Path, number: int, line: str, name: str, convert: Convert) -> Record | None:
    if not line.strip() or line.startswith("#"):
        return None
    try:
        return convert(line)
    except (ValueError, LookupError, OverflowError):
        raise InputError(
            f"{path}, line {number}: the file starts as a {name} table, but {line[:60]!r} is not a whole {name} row. "
            "Mend the line, or give the calls as VCF."
        ) from None


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("\t")]


def _number(text: str) -> str:
    """In INFO, a decimal comma would make two numbers of one."""
    float(pointed := text.replace(",", "."))
    return pointed


def _breakdancer(line: str) -> Record:
    chrom, pos, _, mate_chrom, mate_pos, _, kind, size, score, pairs, *_ = _cells(line)
    alt = {"ITX": "DUP", "CTX": "TRA"}.get(kind, kind)  # ITX is its name for pairs that face outwards.
    info = f"IMPRECISE;CHR2={mate_chrom};END={int(mate_pos)};SVLEN={int(size)};PE={int(pairs)}"
    return Record(chrom, int(pos), f"<{alt}>", info, qual=score)


def _read_depth(line: str) -> Record:
    """CNVnator and CNVpytor. `print calls` starts with the sample and the method, and splits the region."""
    cells = _cells(line.rstrip())
    at = [cell in DEPTH_TYPES for cell in cells].index(True, 0, 3)
    labels, (kind, *cells) = cells[:at], cells[at:]
    region = re.fullmatch(r"(.+):([0-9]+)-([0-9]+)", cells[0])
    chrom, first, last, _, *numbers = (*region.groups(), *cells[1:]) if region else cells
    values = dict(zip(("RD", "P1", "P2", "P3", "P4", "Q0", "PN"), map(_number, numbers), strict=False))
    if "Q0" not in values:
        raise ValueError
    if "combined_mosaic" in labels:  # Which has likelihoods in the place of these.
        del values["P2"], values["P3"], values["P4"]
    info = f"IMPRECISE;END={int(last)}" + "".join(f";nator{key}={value}" for key, value in values.items())
    sample = next((label for label in labels if not CNVPYTOR_METHOD.fullmatch(label)), "")
    return Record(chrom, int(first) - 1, DEPTH_TYPES[kind], info, sample=sample)


def _breakseq(line: str) -> Record:
    chrom, _, kind, first, last, score, _, _, attributes = _cells(line)
    tags = {key: value for key, _, value in (item.strip().partition(" ") for item in attributes.split(";"))}
    info = f"END={int(last)};" + ";".join(f"{key}={tags[key]}" for key in ("PE", "ABC") if key in tags)
    alt = {"Deletion": "<DEL>", "Insertion": "<INS>"}[kind]
    verdict = "PASS" if tags.get("QUAL", "PASS").startswith("PASS") else "LowQual"
    return Record(chrom, int(first) - 1, alt, info, qual=score, filter=verdict)


def _hydra(line: str) -> Record:
    """Each side is the span of the supporting reads, and the junction is at the end they point to."""
    chrom, start, end, mate_chrom, mate_start, mate_end, _, pairs, strand, mate_strand, distance, *_ = _cells(line)
    _number(distance)
    pos = {"+": int(end), "-": int(start) + 1}[strand]
    mate_pos = {"+": int(mate_end), "-": int(mate_start) + 1}[mate_strand]
    return Record(chrom, pos, breakend(strand + mate_strand, mate_chrom, mate_pos), f"IMPRECISE;PE={int(pairs)}")


def _cnmops(header: str) -> Convert:
    names = header.replace('"', "").rstrip(" ").split("\t")

    def convert(line: str) -> Record | None:
        # R writes row names with no column name of their own.
        row = dict(zip(names, (cell.strip('"') for cell in _cells(line)[-len(names) :]), strict=True))
        if row["seqnames"] == "seqnames":
            return None
        first, last = (int(float(row[name])) for name in ("start", "end"))
        info = f"IMPRECISE;END={last};MEDIAN={row.get('median', '.')};MEAN={row.get('mean', '.')}".replace(",", ".")
        copies = row["CN"].removeprefix("CN")
        return Record(row["seqnames"], first - 1, "<CNV>", info, copies=copies, sample=row.get("sampleName", ""))

    return convert


# Each format's name, the pattern of its first row, and what makes a converter from that row.
FORMATS: tuple[tuple[str, str, Callable[[str], Convert]], ...] = (
    ("BreakDancer", r"([^\t]+\t\d+\t\d+\+\d+-\t){2}", lambda _: _breakdancer),
    ("CNVnator", r"(deletion|duplication)\t[^\t]+:\d+-\d+\t", lambda _: _read_depth),
    (
        "CNVpytor",
        rf"([^\t]+\t){{0,2}}({'|'.join(DEPTH_TYPES)})\t[^\t]+(:\d+-|\t\d+\t)\d+\t\d+(\t[^\t]+){{6}}",
        lambda _: _read_depth,
    ),
    ("BreakSeq", r"[^\t]+\t(?=(?i:BreakSeq)|.*\bABC )[^\t]+\t(Deletion|Insertion)\t", lambda _: _breakseq),
    # Hydra's is BEDPE whose name is a number, whose score counts read pairs, and whose other columns are numbers.
    ("Hydra", r"([^\t]+\t\d+\t\d+\t){2}\d+\t[1-9]\d*\t[+-]\t[+-](\t-?\d[\d.,e+-]*)+\s*$", lambda _: _hydra),
    ("cn.MOPS", r'("?\w*"?\t)?"?seqnames"?\t.*\bCN\b', _cnmops),
)
