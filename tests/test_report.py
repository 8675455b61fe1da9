import os
import shutil
from xml.etree import ElementTree

import pytest

import epip
from tests.helpers import rows_of

MARKUP = "<img/src=x/onerror=alert(1)>$\\frac$</script>"


@pytest.fixture(scope="module")
def hostile(sim, both, tmp_path_factory):
    """The simulated inputs, with markup in every gene's name and in a sample's."""
    folder = tmp_path_factory.mktemp("hostile")
    (folder / "genes.bed").write_text((sim / "genes.bed").read_text().replace("SIM", MARKUP))
    _, *rows = rows_of(sim / "samples.tsv")
    lines = (
        f"{name.replace('resting', '<b>{{7*7}}</b>')}\t{assay}\t{sim / path}\n"
        for name, assay, path in rows
    )
    (folder / "samples.tsv").write_text("sample\tassay\tpath\n" + "".join(lines))
    return {**both, "genes": folder / "genes.bed", "samples": folder / "samples.tsv"}


def test_the_page_in_a_browser(hostile, tmp_path):
    browser_path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if browser_path is None and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    top = epip.report(output=tmp_path / "report.html", title=MARKUP, **hostile)
    complaints, requests = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url := (tmp_path / "report.html").as_uri())
        rows = page.locator("#links tbody tr:not([hidden])")
        assert rows.count() == len(top)
        assert page.locator("h1").inner_text() == MARKUP
        assert rows.first.locator("td").first.inner_text() == top["gene"][0]
        assert "<b>{{7*7}}</b>" in page.locator("body").inner_text()
        page.fill("[data-searches=links]", "STIMULATED chr2:")
        assert 0 < rows.count() == len(top.filter(sample="stimulated", chrom="chr2")) < len(top)
        assert (
            page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
        )
    assert complaints == []
    assert [other for other in requests if not other.startswith("data:")] == [url]


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_a_locus_plot_in_each_format(hostile, tmp_path, suffix, magic):
    drawn = epip.plot(
        "chr1:100,001-900,000", output=(path := tmp_path / f"locus.{suffix}"), **hostile
    )
    assert path.read_bytes().startswith(magic)
    assert drawn["regulation_call"].any()
    assert drawn["tss"].is_between(99_000, 901_000).all()
    if suffix == "svg":
        assert not [
            node for node in ElementTree.parse(path).iter() if node.tag.endswith(("img", "script"))
        ]


def test_a_genes_plot_has_the_links_that_predict_calls(atac, links, tmp_path):
    called = links.filter("regulation_call", links["class"] != "self-promoter")
    gene = called["gene"][0]
    drawn = epip.plot(gene, output=tmp_path / "gene.png", **atac)
    assert drawn.filter("regulation_call").equals(called.filter(gene=gene))


def test_the_demo_says_where_its_results_are_and_spares_other_folders(run, write, tmp_path):
    done = run("demo", "-o", tmp_path / "demo")
    assert f"{tmp_path}/demo/report.html" in done.out
    assert "specific" in (tmp_path / "demo/comparison.tsv").read_text()
    mine = write("mine/genes.bed", "my genes")
    assert run("demo", "-o", mine.parent).status == 1
    assert mine.read_text() == "my genes"
