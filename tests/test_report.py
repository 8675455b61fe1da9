"""The page in a browser, on simulated data with markup in every name."""

import os
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from tests.helpers import MARKUP, rows_of, source

RESTING = "<b>{{7*7}}</b>"
NEARBY = {"max_distance": 300_000}
ORDER = ("chrom", "start", "gene")
# Asks the page for each gene, and reads the pages of its table.
EACH_GENES_ROWS = """genes => genes.map(gene => {
  document.getElementById("query").value = gene;
  document.getElementById("ask").requestSubmit();
  const links = document.getElementById("links"), starts = [];
  const at = [...links.querySelectorAll("th")].findIndex(cell => cell.textContent === "start");
  const next = [...links.querySelectorAll("button")].find(button => button.textContent === "Next");
  for (let more = true; more; more = !next.disabled, next.click()) {
    for (const row of links.querySelectorAll("tbody tr")) {
      starts.push(+row.cells[at].textContent.replaceAll(",", ""));
    }
  }
  return starts.sort((a, b) => a - b);
})"""


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if path is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser):
    """Opens a page on a phone, and holds that it neither complains nor asks for anything."""
    page, complaints, requests = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: complaints.append(what))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert complaints == []
    assert len([url for url in requests if not url.startswith(("data:", "blob:"))]) == 1


@pytest.fixture(scope="module")
def compared(hostile, tmp_path_factory):
    path, dataset = (
        tmp_path_factory.mktemp("page") / "report.html",
        epip.Dataset(**hostile, **NEARBY),
    )
    links = epip.compare(dataset=dataset)
    link = links.filter(status="specific", **{"class": "distal"}).row(0, named=True)
    variants = source(
        [
            ("SNP", "CHR", "BP", "PIP", "=note"),
            (MARKUP, link["chrom"], link["start"] + 1, 0.9, "=1+1"),
        ]
    )
    epip.report(output=path, title=MARKUP, variants=variants, dataset=dataset)
    return SimpleNamespace(path=path, links=links, link=link)


def search(page, text):
    page.fill("#query", text)
    page.press("#query", "Enter")
    return page.inner_text("#found")


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def downloaded(page, table="links"):
    return pl.read_csv(
        saved(page, page.locator(f"#{table}").get_by_text("Download TSV")),
        separator="\t",
        infer_schema_length=None,
    )


def assert_holds(page, links):
    found = downloaded(page).select(links.columns).cast(links.schema)
    assert_frame_equal(found.sort(ORDER), links.sort(ORDER), check_exact=True)
    # Browsers allow 200 changes of address in ten seconds.
    genes = links.sort(ORDER).group_by("gene", maintain_order=True).agg("start").gather_every(5)
    assert page.evaluate(EACH_GENES_ROWS, genes["gene"].to_list()) == genes["start"].to_list()


def test_the_page_holds_the_links_of_compare_and_names_stay_text(opened, compared):
    page = opened(compared.path)
    assert_holds(page, compared.links)
    assert page.inner_text("h1") == MARKUP
    assert RESTING in page.inner_text("h1 + p")
    assert "chr1 to chr3" in page.inner_text("h1 + p")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    page.evaluate("document.querySelectorAll('details').forEach(part => (part.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.locator("dd", has_text="From your own file").count() == 1
    assert set(page.locator("th button").all_inner_texts()) == set(
        page.locator("dt").all_inner_texts()
    )
    assert str(compared.path.parents[1]) not in compared.path.read_text()
    assert page.locator(".warning", has_text="human cells").count() == 1


def test_sorting_filtering_the_locus_and_going_back(opened, compared):
    page, link, score = opened(compared.path), compared.link, "regulation_stimulated"
    table = page.locator("#links")
    table.get_by_role("button", name="distance", exact=True).click()
    table.get_by_label(f"Filter {score}").fill("<0.5")
    table.get_by_label("Filter status").fill("SPEC")
    table.get_by_label("Sample", exact=True).select_option(label=RESTING)
    expected = compared.links.filter(pl.col(score) < 0.5, specific_to=RESTING)
    assert (
        downloaded(page)["distance"].to_list()
        == expected["distance"].sort(descending=True).to_list()
        != []
    )
    count, gene = table.locator("output").inner_text(), table.locator("tbody td").first.inner_text()
    table.locator("tbody tr").first.click()
    own = compared.links.filter(gene=gene)
    assert page.inner_text("#found").startswith(f"{gene} has {len(own)} called link")
    assert page.locator("#drawing .arc").count() == 2 * len(own)
    page.locator("#drawing .arc").last.dispatch_event("pointermove")
    assert f"stimulated: regulation {own[score].max():.3f}" in page.inner_text("#tip")
    before = page.get_attribute("#drawing svg", "aria-label")
    page.click("#zoom-out")
    assert page.get_attribute("#drawing svg", "aria-label") != before
    page.go_back()
    assert page.get_attribute("#drawing svg", "aria-label") == before
    picture = ElementTree.parse(saved(page, page.locator("#save")))
    assert gene in [node.text for node in picture.iter()]
    page.go_back()
    assert (table.locator("output").inner_text(), page.input_value("#query")) == (count, "")
    page.locator("#variants tbody tr").first.click()
    assert page.get_attribute("#drawing .variant", "data-tip").startswith(
        f"{MARKUP} at {link['start'] + 1:,}"
    )
    assert set(downloaded(page, "variants")["'=note"]) == {"'=1+1"}


def test_one_samples_page_holds_the_links_of_predict_and_explains_an_empty_search(
    opened, sim, tmp_path
):
    peaks = source([row for row in rows_of(sim / "resting.ATAC.narrowPeak") if row[0] == "chr1"])
    dataset = epip.Dataset(genes=sim / "genes.bed", tracks={"ATAC": peaks}, **NEARBY)
    best = epip.report(output=tmp_path / "one.html", dataset=dataset)
    page, links = opened(tmp_path / "one.html"), epip.predict(dataset=dataset)
    assert_holds(page, links.drop("sample"))
    assert_frame_equal(
        best,
        links.filter("regulation_call", pl.col("class") != "self-promoter"),
        check_row_order=False,
    )
    genes = dataset.reference.genes
    silent = genes.filter(~pl.col("gene").is_in(links["gene"].implode()), chrom="chr1")["gene"][0]
    assert search(page, "sim1").startswith("SIM1 ")
    assert "is in the data, but has no called link" in search(page, silent)
    assert "is outside the data" in search(page, genes["gene"][-1])
    assert "is unknown" in search(page, "SIM")
    assert page.locator("#others button").first.inner_text() == "SIM1"
    inside = links.filter((pl.col("start") < 2e6) | (pl.col("tss") < 2e6))
    assert f"an end of {len(inside)} called links" in search(page, "1:1-2,000,000")
    assert "is outside the data" in search(page, "chr3:1-1000")


def test_samples_with_no_assay_in_common_keep_their_own_links(sim, tmp_path):
    paths = [str(sim / f"resting.{assay}.narrowPeak") for assay in ("ATAC", "H3K27ac")]
    sheet = pl.DataFrame({"sample": ["a", "b"], "assay": ["ATAC", "H3K27ac"], "path": paths})
    dataset = epip.Dataset(genes=sim / "genes.bed", samples=sheet, max_distance=50_000)
    best = epip.report(output=tmp_path / "page.html", dataset=dataset)
    links = epip.predict(dataset=dataset).filter(
        "regulation_call", pl.col("class") != "self-promoter"
    )
    assert_frame_equal(best, links.select(best.columns), check_row_order=False)


def test_the_terminal_says_a_warning_once_and_only_of_what_is_scored(run, sim, write):
    genes = [
        (c, 1_000 * n, 1_000 * n + 7 + n, f"{c}G{n}", 0, "+")
        for c in ("chr1", "chr2")
        for n in range(1, 120)
    ]
    for name in "abc":
        write(f"{name}.bed", [("chr1", 1_000 * n - 50, 1_000 * n + 50) for n in range(1, 9)])
    sheet = write("s.tsv", [("sample", "assay", "path"), *((n, "ATAC", f"{n}.bed") for n in "abc")])
    said = run("predict", "-g", write("g.bed", genes), "--samples", sheet).err
    assert said.count("has no varying signal") == said.count("human cells") == 1
    assert "b, c had the same warning as a" in said
    assert "chr2" not in said
