"""PCR by string search, sharing no code with the design."""

import re

COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases):
    return bases.translate(COMPLEMENT)[::-1]


def products(template, primers, longest_bp=20_000):
    """Every stretch from one primer to the reverse complement of either."""
    starts = [found.start() for primer in primers for found in re.finditer(primer, template)]
    ends = [found.end() for primer in primers for found in re.finditer(reverse_complement(primer), template)]
    return [template[start:end] for start in starts for end in ends if 0 < end - start <= longest_bp]


def variant_allele(reference, kind, start, end, size=None):
    inside = reference[start:end]
    changed = {"DEL": "", "DUP": inside * 2, "INV": reverse_complement(inside), "INS": "A" * (size or 0)}[kind]
    return reference[:start] + changed + reference[end:]


def as_stated(reaction, reference, size=None):
    """Whether one row of an assay sheet gives its stated products, and no others, on both alleles."""
    variant = variant_allele(reference, reaction["type"], reaction["start"], reaction["end"], size)
    for template, length, copies in (
        (reference, reaction["reference_product_bp"], 1),
        (variant, reaction["variant_product_bp"], 2 if reaction["probe"] else 1),
    ):
        reach = reaction["end"] - reaction["start"] + (size or 0) + 5_000
        found = products(template, (reaction["primer_1"], reaction["primer_2"]), 100 if reaction["probe"] else reach)
        if list(map(len, found)) != ([length] * copies if length else []):
            return False
        if reaction["probe"] and not all(reaction["probe"] in product for product in found):
            return False
    return True
