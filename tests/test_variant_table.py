"""The report's table of variants, on a simulated trio with reads and a planted de novo deletion."""

import polars as pl
import pytest

from browser import evaluate_in_page, needs_chromium
from svweave import api
from svweave.cohort.table import carrier_tables, site_table
from svweave.report.plots import run_plot, run_plot_list, run_plot_reads
from svweave.report.run import run_report

USE = """(async () => {
    const form = document.getElementById("filters");
    const rows = () => all("#variant-table tbody tr").map(row => [...row.cells].map(cell => cell.innerText));
    const shown = () => ({
        text: document.getElementById("variant").innerText,
        labels: all("#variant svg text").map(label => label.textContent),
        callers: all("#variant .records tbody tr").map(row => row.cells[0].innerText),
    });
    function count(values) {
        form.reset();
        for (const [name, value] of Object.entries(values)) {
            const input = form.elements[name];
            input.value = input.options ? [...input.options].find(option => option.text === value).value : value;
            input.dispatchEvent(new Event("input", { bubbles: true }));
        }
        return Number(document.querySelector(".dt-info").innerText.match(/of (\\d+)/)[1]);
    }
    const first = { row: rows()[0], ...shown() };
    for (const order of ["ascending", "descending"]) {
        all("#variant-table th").find(title => title.innerText.trim() === "Size").click();
        await new Promise(done => setTimeout(done, 100));
    }
    const largest = rows()[0];
    const counts = FILTERS.map(count);
    document.querySelector("#variant-table tbody tr").click();
    return { first, largest, counts, opened: shown(), fetched: performance.getEntriesByType("resource").length };
})()"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    api.simulate("family", folder)
    api.fuse(folder / "sheet.csv", outdir=folder / "fused")
    api.cohort([folder / "fused"], ped=folder / "family.ped", out=folder / "merged.vcf.gz")
    annotation = {"genes": folder / "genes.gff3", "frequencies": folder / "catalog.vcf"}
    api.annotate(folder / "merged.vcf.gz", out=folder / "cohort.vcf.gz", **annotation)
    return folder


def report(folder, **options):
    return run_report(folder / "fused", folder / "report.html", folder / "cohort.vcf.gz", max_plots=2, **options)


@needs_chromium
def test_the_de_novo_deletion_is_first_and_others_can_be_found_and_opened(folder, tmp_path):
    report(folder, sheet=folder / "with_reads.csv")
    sites, carriers = site_table(folder / "cohort.vcf.gz"), pl.concat(carrier_tables(folder / "cohort.vcf.gz"))
    (planted,) = sites.filter(pl.col("denovo").list.contains("child"), type="DEL", size=4_000).to_dicts()
    other = sites.filter(type="INS").row(0, named=True)
    expected = [
        ({"sample": "mother"}, carriers.filter(sample="mother")),
        ({"sample": "child", "inheritance": "paternal"}, carriers.filter(sample="child", inheritance="paternal")),
        ({"type": "DEL", "minSize": 99, "maxSize": 900}, sites.filter(pl.col("size").is_between(99, 900), type="DEL")),
        ({"gene": "*"}, sites.filter(pl.col("genes").list.len() > 0)),
        ({"popAf": 0.2, "af": 0.3}, sites.filter(pl.col("pop_af").fill_null(0) <= 0.2, pl.col("af") <= 0.3)),
        ({"probability": 0.8}, carriers.filter(pl.col("probability") >= 0.8).unique("record")),
        ({"search": other["id"]}, [other]),
    ]
    page = evaluate_in_page(folder / "report.html", USE.replace("FILTERS", str([one for one, _ in expected])), tmp_path)
    assert "error" not in page
    assert page["first"]["row"][:7] == [
        *("1", f"{planted['chrom']}:{planted['start']:,}", "DEL", "4 kb"),
        *(planted["genes"][0], "child", "de novo"),
    ]
    assert {"child", "father (father of child)", "mother (mother of child)"} <= set(page["first"]["labels"])
    assert set(page["first"]["callers"]) == set(planted["callers"])
    assert page["largest"][1].endswith(f":{sites.top_k(1, by='size')['start'][0]:,}")
    assert page["counts"] == [len(rows) for _, rows in expected]
    assert 0 < min(page["counts"]) <= max(page["counts"]) < len(sites)
    assert other["id"] in page["opened"]["text"]
    assert page["opened"]["callers"]
    assert page["fetched"] == 0


def test_reads_extracted_a_sample_at_a_time_give_the_same_plots(folder, tmp_path):
    (tmp_path / "names.txt").write_text("child\nfather\nmother\n")
    run_plot_list(folder / "cohort.vcf.gz", tmp_path / "plots.tsv", 2, tmp_path / "names.txt")
    for name in ("child", "father", "mother"):
        run_plot_reads(tmp_path / "plots.tsv", folder / name / f"{name}.bam", name, tmp_path / f"{name}.reads.json")
    plots = report(folder, reads=tmp_path).plots
    assert len(plots) == 2
    assert plots == report(folder, sheet=folder / "with_reads.csv").plots


def test_plot_draws_a_site_for_its_carrier_and_the_parents(folder, tmp_path):
    site = site_table(folder / "cohort.vcf.gz").filter(pl.col("denovo").list.len() > 0, size=4_000)["id"].item()
    panels = run_plot(site, tmp_path / "plot.png", folder / "cohort.vcf.gz", folder / "with_reads.csv")
    assert [panel.sample for panel in panels] == ["child", "father", "mother"]
    assert [any(link.end - link.start > 3_900 for link in one.views[0].links) for one in panels] == [True, False, False]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
