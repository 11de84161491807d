"""BED and BEDPE files of calls. Their first columns are fixed, and the others are found by title or by content."""

import re
from dataclasses import dataclass
from pathlib import Path

from svweave.callsets.alleles import type_name
from svweave.callsets.table_rows import Convert, Record, breakend
from svweave.core.calls import MIN_SIZE_BP
from svweave.core.errors import InputError
from svweave.io.bed import NO_REGION, POSITION, split_cells

COLUMN_TITLES = {
    "type": "(sv.?|variant.?)?type|sv.?class",
    "length": "(sv.?)?(len|length|size)",
    "genotype": "gt|genotype",
    "filter": "filter",
    "qual": "qual",
    "copies": "cn|copy.?number",
    "sample": "sample(.?(id|name))?",
    "id": "id|name",
    "strand1": "strand.?[1a]",
    "strand2": "strand.?[2b]",
}
TITLE_ROW = re.compile(r'[#" ]*(chrom|chr|chromosome|contig)_?[1a]?\W+(chrom_?)?(start|pos)', re.IGNORECASE)
SHORT_TYPES = "DEL|DUP|INV|INS|TRA|BND|CTX|CNV|TDUP|ALU|LINE1|SVA|MEI"
LONG_TYPES = "DELETION|DUPLICATION|INVERSION|INSERTION|TRANSLOCATION|LOSS|GAIN"
# A cell that is a type, one that holds it under a key, and last a name such as DEL00012.
TYPE_CELLS = (
    re.compile(rf"^<?({SHORT_TYPES})(:[\w:/]+|_(ALU|LINE1|SVA|HERVK?))?>?$|^(?:[A-Z1]+[ _])*({LONG_TYPES})$"),
    re.compile(rf"(?:^|;)(?:SV)?TYPE[=:]({LONG_TYPES}|{SHORT_TYPES})\b"),
    re.compile(rf"^({SHORT_TYPES})[_-]?[0-9]+$"),
)
GENOTYPE = re.compile(r"[01.][/|][01.]")
STRANDS = ("+-", "-+", "++", "--")
SURVEYED_LINES = 1000
MIN_ROWS_TO_DOUBT_STRANDS = 5


@dataclass
class _Layout:
    fixed: int  # The columns of coordinates: 3 in BED and 6 in BEDPE.
    columns: dict[str, int]  # By the names of COLUMN_TITLES.
    typed: bool = True  # Or else the strands give the type.

    def cell(self, cells: list[str], name: str) -> str:
        return cells[at] if (at := self.columns.get(name, len(cells))) < len(cells) else ""

    def type(self, cells: list[str]) -> str | None:
        texts = [self.cell(cells, "type")] if "type" in self.columns else cells[self.fixed :]
        for pattern in TYPE_CELLS:
            for text in texts:
                if found := pattern.search(text.upper()):
                    word = found[1] or found[4]
                    return type_name(word) or word[:3]
        return None

    def strands(self, cells: list[str]) -> str | None:
        return text if (text := self.cell(cells, "strand1") + self.cell(cells, "strand2")) in STRANDS else None

    def record(self, line: str) -> Record | None:
        if not (cells := _data_cells(line)):
            return None
        record = _paired(self, cells) if self.fixed == 6 else _single(self, cells)
        genotypes = (text for text in cells[self.fixed :] if GENOTYPE.fullmatch(text))
        record.genotype = self.cell(cells, "genotype").partition(":")[0] or next(genotypes, ".")
        record.id, record.qual, record.filter = (self.cell(cells, name) or "." for name in ("id", "qual", "filter"))
        record.copies, record.sample = self.cell(cells, "copies") or None, self.cell(cells, "sample")
        return record


def bed_converter(path: Path, lines: list[str]) -> tuple[str, Convert] | None:
    """The format's name and converter, or None if the lines are neither BED nor BEDPE."""
    lines = lines[:SURVEYED_LINES]
    filled = list(filter(None, map(_data_cells, lines)))
    rows = [cells for cells in filled if _is_region(cells) or (cells[0] == "." and _is_region(cells[3:]))]
    titles = next((split_cells(line.strip().lstrip("#")) for line in lines if TITLE_ROW.match(line)), [])
    is_one_based = any(re.match(r"\W*seqnames", line) for line in lines)  # R's tables of ranges
    if is_one_based or not (rows if filled else titles):
        return None
    layout = _layout(rows, titles)
    name = "BEDPE" if layout.fixed == 6 else "BED"
    kinds = list(map(layout.type, rows))
    layout.typed = any(kinds)
    local = [(kind, layout.strands(cells)) for kind, cells in zip(kinds, rows, strict=True) if cells[3:4] == cells[:1]]
    strands = {strands for _, strands in local}
    # Many writers fill the strand columns with + and +, whatever the variant.
    if ("DEL", "++") in local or (strands == {"++"} and not layout.typed and len(local) >= MIN_ROWS_TO_DOUBT_STRANDS):
        layout.columns.pop("strand1")
        strands = {None}
    if rows and not layout.typed and (name == "BED" or strands == {None}) and "copies" not in layout.columns:
        raise InputError(
            f"{path}: this {name} file does not say what its variants are. Add a column with DEL, DUP, INV or INS."
        )
    return name, layout.record


def _layout(rows: list[list[str]], titles: list[str]) -> _Layout:
    paired = len(titles) > 5 and bool(re.match("chr|contig", titles[3], re.IGNORECASE)) if titles else _is_paired(rows)
    layout = _Layout(6 if paired else 3, {})
    for name, pattern in COLUMN_TITLES.items():
        for at, title in list(enumerate(titles))[layout.fixed :]:
            if re.fullmatch(pattern, title, re.IGNORECASE):
                layout.columns.setdefault(name, at)
    if not titles:
        layout.columns = {"id": 6, "strand1": 8, "strand2": 9} if paired else {"id": 3}
        # An untitled column gives insertions' lengths if it gives those of the intervals. Otherwise it may be a score.
        intervals = [cells for cells in rows if not paired and layout.type(cells) in ("DEL", "DUP", "INV")]
        for at in range(3, min(map(len, intervals), default=0)):
            if all(_same_length(cells[at], _position(cells[2]) - _position(cells[1])) for cells in intervals):
                layout.columns.setdefault("length", at)
    return layout


def _is_paired(rows: list[list[str]]) -> bool:
    """Whether a second region follows the first, as opposed to a type before two numbers."""
    contigs, bed = {cells[0] for cells in rows}, _Layout(3, {})
    return any(_is_region(cells[3:]) and (cells[3] in contigs or not bed.type(cells[:4])) for cells in rows) and all(
        _is_region(cells[3:]) or cells[3:5] == [".", "-1"] or cells[3] in contigs for cells in rows if len(cells) > 3
    )


def _same_length(text: str, length: int) -> bool:
    return POSITION.fullmatch(text := text.removeprefix("-")) is not None and abs(_position(text) - length) <= 1


def _data_cells(line: str) -> list[str]:
    cells = split_cells(line)
    return cells if any(cells) and not NO_REGION.match(" ".join(cells)) and not TITLE_ROW.match(line) else []


def _is_region(cells: list[str]) -> bool:
    return len(cells) > 2 and all(map(POSITION.fullmatch, cells[1:3])) and _position(cells[1]) <= _position(cells[2])


def _position(text: str) -> int:
    return int(float(text))


def _region(cells: list[str]) -> tuple[str, int, int]:
    if not _is_region(cells) or not cells[0]:
        raise ValueError
    return cells[0], _position(cells[1]), _position(cells[2])


def _insertion(chrom: str, pos: int, stated: str, span: int) -> Record:
    """With no stated length, an insertion that is drawn as an interval has that interval's."""
    if stated.upper() in ("", ".", "NA"):
        return Record(chrom, pos, "<INS>", f"SVLEN={span}" if span >= MIN_SIZE_BP else ".")
    if not POSITION.fullmatch(stated.removeprefix("-")):
        raise ValueError
    return Record(chrom, pos, "<INS>", f"SVLEN={stated}")


def _single(layout: _Layout, cells: list[str]) -> Record:
    chrom, start, end = _region(cells)
    kind = layout.type(cells) or ("UNK" if layout.typed else "CNV")
    if kind == "INS":
        return _insertion(chrom, start, layout.cell(cells, "length"), end - start)
    return Record(chrom, start, f"<{kind}>", f"END={end}")


def _paired(layout: _Layout, cells: list[str]) -> Record:
    """Each side is the interval in which a breakpoint lies, and the breakpoint is taken to be its middle."""
    if "." in (cells[0], cells[3]):
        chrom, _, end = _region(cells[3:] if cells[0] == "." else cells)
        return Record(chrom, end, "N.", ".")
    (chrom, start, end), (mate_chrom, mate_start, mate_end) = _region(cells), _region(cells[3:])
    kind, strands = layout.type(cells), layout.strands(cells)
    (low, low_margin), (high, high_margin) = sides = [
        ((start + end) // 2, (end - start) // 2),
        ((mate_start + mate_end) // 2, (mate_end - mate_start) // 2),
    ]
    if chrom.removeprefix("chr") != mate_chrom.removeprefix("chr") or kind == "TRA" or not layout.typed:
        pos, mate_pos = (start + end + 1) // 2, (mate_start + mate_end + 1) // 2
        if strands:
            record = Record(chrom, pos, breakend(strands, mate_chrom, mate_pos), "SVTYPE=BND")
        else:
            record = Record(chrom, pos, "<TRA>", f"CHR2={mate_chrom.replace(';', '%3B')};POS2={mate_pos}")
    else:
        (low, low_margin), (high, high_margin) = sorted(sides)
        if kind == "INS":
            record = _insertion(chrom, low, layout.cell(cells, "length"), high - low)
        else:
            record = Record(chrom, low, f"<{kind or 'UNK'}>", f"END={high}")
    if max(low_margin, high_margin) > 1:
        record.info += f";IMPRECISE;CIPOS=-{low_margin},{low_margin};CIEND=-{high_margin},{high_margin}"
    return record
