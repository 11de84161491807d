"""Read plots: the job `plot`, and the steps that let a cluster read each sample's BAM in a task of its own."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from itertools import chain
from pathlib import Path

import msgspec
import polars as pl

from svweave.cohort.reader import read_header
from svweave.cohort.table import site_table
from svweave.core.errors import InputError
from svweave.core.progress import progress
from svweave.core.workers import in_threads
from svweave.io.guard import protect
from svweave.io.output import open_output, write_table
from svweave.io.pictures import check_picture_name
from svweave.io.tables import read_rows, read_text
from svweave.report import charts
from svweave.report.read_evidence import Locus, Panel, opened, read_panel
from svweave.report.read_plot import draw_reads
from svweave.report.variants import Person, Variant, cohort_variants, ranked, with_parents

MAX_PLOTS = 50
MAX_PANELS = 12
READS_SUFFIX = ".reads.json"
LOCUS = [field.name for field in fields(Locus)]

Wanted = tuple[Locus, Person]


def run_plot(
    variant: str,
    out: Path,
    cohort: Path | None = None,
    sheet: Path | None = None,
    bams: Sequence[Path] = (),
    samples: Sequence[str] = (),
) -> list[Panel]:
    """`variant` is an ID in `cohort`, or a region."""
    check_picture_name(out)
    files = (read_bam_sheet(sheet) if sheet else {}) | _named_bams(bams)
    if not files:
        raise InputError("There are no reads to draw. Give --bam, or a --sheet with the columns sample and bam.")
    if absent := sorted(set(samples) - set(files)):
        raise InputError(f"Sample '{absent[0]}' has no BAM or CRAM. Choose from {', '.join(list(files)[:20])}.")
    sites = site_table(cohort).filter(id=variant) if cohort else pl.DataFrame()
    locus = _locus(sites.row(0, named=True)) if len(sites) else _region(variant, cohort)
    parents = read_header(cohort).parents if cohort else {}
    if not samples and not bams and cohort and len(sites):
        samples = [one.people[0].sample for one in cohort_variants(cohort, sites, 1, files).listed]
    people: dict[str, Person] = {}
    for person in chain.from_iterable(with_parents(name, parents) for name in samples or files):
        if person.sample in files and not (person.sample in people and people[person.sample].role):
            people[person.sample] = person
    if len(people) > MAX_PANELS:
        raise InputError(f"{len(people)} samples are too many for one plot. Choose up to {MAX_PANELS} with --sample.")
    panels = read_panels([(locus, person) for person in people.values()], files, 1)
    if not any(view.depth for panel in panels for view in panel.views):
        raise InputError(f"{locus.chrom}:{locus.start} is on no contig of these reads. Check the place and the build.")
    charts.save(lambda: draw_reads(panels), out)
    return panels


def run_plot_list(cohort: Path, out: Path, max_plots: int = MAX_PLOTS, with_reads: Path | None = None) -> None:
    names = read_text(with_reads).splitlines() if with_reads else None
    wanted = choose_plots(
        cohort_variants(cohort, ranked(site_table(cohort)), max_plots, names).listed, names, max_plots
    )
    rows = [{"sample": person.sample, "role": person.role, **asdict(locus)} for locus, person in wanted]
    write_table(pl.DataFrame(rows, ["sample", "role", *LOCUS], infer_schema_length=None), out)


def run_plot_reads(plots: Path, bam: Path, sample: str, out: Path) -> None:
    wanted = []
    for row in read_rows(plots, ["sample", "role", *LOCUS]):
        if row.cells["sample"] == sample:
            try:
                locus = msgspec.convert({name: row.cells[name] or None for name in LOCUS}, Locus, strict=False)
            except msgspec.ValidationError as error:
                raise InputError(f"{plots}, line {row.line}: {error}. Give the file as it was written.") from None
            wanted.append((locus, Person(sample, row.cells["role"])))
    with open_output(out) as file:
        file.write(msgspec.json.encode(read_panels(wanted, {sample: bam}, 1)))


def choose_plots(variants: Iterable[Variant], with_reads: Collection[str] | None, limit: int) -> list[Wanted]:
    """For each of the first variants with reads: its first carrier that has any, and that one's parents."""
    plots = []
    for variant in variants:
        people = [person for person in variant.people if with_reads is None or person.sample in with_reads]
        if carrier := next((person for person in people if person.carrier), None):
            parents = [one for one in people if one.role.partition(" of ")[2] == carrier.sample]
            plots.append([(_locus(variant.site), person) for person in (Person(carrier.sample), *parents)])
    return list(chain.from_iterable(plots[:limit]))


def read_panels(wanted: Sequence[Wanted], bams: Mapping[str, Path], workers: int) -> list[Panel]:
    def read(sample: str) -> list[Panel]:
        with opened(bams[sample]) as file:
            return [read_panel(file, locus, sample, one.role) for locus, one in wanted if one.sample == sample]

    samples = list(dict.fromkeys(person.sample for _, person in wanted))
    return list(chain.from_iterable(progress(in_threads(read, samples, workers), "Reading alignments", len(samples))))


def draw_plots(variants: Sequence[Variant], panels: Iterable[Panel], limit: int) -> dict[int, str]:
    """SVG, by the variant's place in the list."""
    by_locus: dict[Locus, dict[str, Panel]] = {}
    for panel in sorted(panels, key=lambda panel: panel.role):
        by_locus.setdefault(panel.locus, {}).setdefault(panel.sample, panel)
    shown: dict[int, list[Panel]] = {}
    for number, variant in enumerate(variants):
        if len(shown) < limit and (own := by_locus.get(_locus(variant.site))):
            shown[number] = list(own.values())
    return {number: charts.chart(draw_reads)(own) for number, own in progress(shown.items(), "Drawing", len(shown))}


def read_bam_sheet(path: Path) -> dict[str, Path]:
    """Any table with the columns `sample` and `bam`, such as the sheet of `fuse`."""
    bams: dict[str, Path] = {}
    for row in read_rows(path, ("sample", "bam")):
        bam = path.parent / row.cells["bam"]
        if row.cells["bam"] and bams.setdefault(row.cells["sample"], bam) != bam:
            raise InputError(f"{path}, line {row.line}: sample '{row.cells['sample']}' already has a BAM. Keep one.")
    protect(bams.values())
    return bams


def _named_bams(paths: Sequence[Path]) -> dict[str, Path]:
    """By the sample of their read groups, or by their path where that is absent or taken."""
    bams: dict[str, Path] = {}
    for path in paths:
        with opened(path) as file:
            name = next((group["SM"] for group in file.header.to_dict().get("RG", []) if group.get("SM")), path.stem)
        bams[str(path) if name in bams else name] = path
    return bams


def _locus(site: Mapping[str, object]) -> Locus:
    return msgspec.convert({name: site[name] for name in LOCUS}, Locus)


def _region(text: str, cohort: Path | None) -> Locus:
    if found := re.fullmatch(r"(.+):(\d{1,12})(?:-(\d{1,12}))?", text.strip().replace(",", "")):
        start, end = int(found[2]), int(found[3] or found[2])
        if start <= end:
            return Locus("", found[1], start, end)
    known = f"an ID in {cohort}" if cohort else "an ID with its --cohort"
    raise InputError(f"'{text}' is no variant. Give {known}, or POS and END as in chr1:10000-12000.")
