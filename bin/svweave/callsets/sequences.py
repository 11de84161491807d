"""What differs between a REF and an ALT that are both spelled out."""

import polars as pl

from svweave.callsets.columns import amend
from svweave.core.calls import MIN_SIZE_BP

NO_BASES = "[^ACGTNRYSWKMBDHVacgtnryswkmbdhv]"
COMPLEMENT = str.maketrans("ACGT", "TGCA")
KMER_BP = 12
MAX_CHANCE_FLANK_BP = 10  # The ends of an inversion may match the reference by chance.
DIFFERENCE = pl.Schema({"offset": pl.Int64(), "removed": pl.Int64(), "added": pl.String(), "inverted": pl.Boolean()})


def compare_alleles(records: pl.DataFrame) -> pl.DataFrame:
    """DIFFERENCE for each `ref` and `alt`: after POS + `offset`, so many bases are `removed` and those `added`.

    `removed` is null where an allele is not bases. `length`, the stated SVLEN, settles what a replacement means.
    """
    ref, alt = pl.col("ref"), pl.col("alt")
    first, second, last = ([side.str.slice(place, 1).str.to_uppercase() for side in (ref, alt)] for place in (0, 1, -1))
    shorter = pl.min_horizontal(ref.str.len_bytes(), alt.str.len_bytes())
    bases = ~ref.str.contains(NO_BASES) & ~alt.str.contains(NO_BASES) & (shorter > 0)
    table = records.select(
        ref,
        alt,
        "length",
        offset=pl.lit(0, pl.Int64),
        removed=pl.when(bases).then(ref.str.len_bytes().cast(pl.Int64) - 1),
        added=alt.str.slice(1),
        inverted=False,
    )
    shares_more = (shorter > 1) & ((second[0] == second[1]) | (last[0] == last[1]))
    irregular = pl.col("removed").is_not_null() & ((first[0] != first[1]) | shares_more | (shorter > MIN_SIZE_BP // 2))

    def differences(rows: pl.DataFrame) -> pl.DataFrame:
        found = [_difference(*row) for row in rows.select("ref", "alt", "length").iter_rows()]
        return pl.DataFrame(found, DIFFERENCE, orient="row")

    return amend(table, irregular, differences).select(DIFFERENCE.names())


def _difference(ref: str, alt: str, stated_bp: int | None) -> tuple[int, int, str, bool]:
    ref, alt = ref.upper(), alt.upper()
    if ref[0] != alt[0] and "N" in (ref, alt):  # DeBreak writes N for the empty allele.
        return (-1, len(ref), "", False) if alt == "N" else (0, 0, alt, False)
    padding = int(ref[0] == alt[0])
    tail = _shared_length(ref[padding:][::-1], alt[padding:][::-1])
    head = _shared_length(ref[: len(ref) - tail], alt[: len(alt) - tail])
    removed, added = ref[head : len(ref) - tail], alt[head : len(alt) - tail]
    shorter, longer = sorted((len(removed), len(added)))
    if shorter < MIN_SIZE_BP // 2:
        return head - 1, len(removed), added, False
    forward, backward = _similarity(removed, added), _similarity(removed, added.translate(COMPLEMENT)[::-1])
    if backward > max(forward, 0.5) and shorter > longer / 2:
        head, tail = (head if head > MAX_CHANCE_FLANK_BP else padding), (tail if tail > MAX_CHANCE_FLANK_BP else 0)
        return head - 1, len(ref) - head - tail, "", True
    # Manta states the longer side of a replacement as its length. Otherwise, bases that stay are no part of the indel.
    net = longer - shorter
    if stated_bp != longer and (forward > 0.5 or net < MIN_SIZE_BP or stated_bp == net):
        return head - 1, len(removed) - shorter, added[: len(added) - shorter], False
    return head - 1, len(removed), added, False


def _similarity(first: str, second: str) -> float:
    """The fraction of the k-mers of the sequence with fewer that the other has too."""
    one, other = ({text[at : at + KMER_BP] for at in range(len(text) - KMER_BP + 1)} for text in (first, second))
    return len(one & other) / min(len(one), len(other))


def _shared_length(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))
