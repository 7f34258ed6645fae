"""A report in a real browser: on a desk, on a phone and on paper."""

from pathlib import Path
from urllib.parse import unquote, urlparse

import numpy as np
import pandas as pd
import pytest

from animatry.measures.statistics import Interval
from animatry.report import exhibits
from animatry.report.findings import Claim, Findings, Plate, Table
from animatry.report.page import write_index, write_page
from animatry.report.style import panels
from tests.conftest import make_project, run

A4_INSIDE_MARGINS = 703  # pixels
SPLIT_WORDS = """selector => [...document.querySelectorAll(selector)]
    .filter(x => x.getClientRects().length > 1).map(x => x.textContent)"""
PAST_THE_EDGE = """selector => [...document.querySelectorAll(selector)]
    .filter(x => x.getBoundingClientRect().right > innerWidth + 0.5).map(x => x.outerHTML)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("layout"))
    results = run(project, project.parent / "out", {"generations": 4})
    interval = Interval(-0.000131, -0.000139, -1.23e-05)
    claim = Claim("a", "Travel falls " * 6, "-0.5, from R 4000", "travel", interval, above=0)
    wide = pd.DataFrame({f"published value {i}": [-1.23e-05, 0.674, 54374.0] for i in range(11)})
    findings = Findings(claims=[claim], exhibits=[Table("wide", "Wide", "", wide)])
    findings.open_points = {"Where the stick lies": {"task.handle_distance": [60, 140]}}
    write_page(results, findings)
    write_index(results.folder.parent)
    return results.folder


@pytest.fixture
def page(browser, report):
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", trouble.append)
    page.goto((report / "report.html").as_uri())
    yield page
    assert not trouble
    page.close()


def test_the_first_screen_has_the_answer_its_figure_and_the_champion(page):
    assert "not reproduced" in page.inner_text(".headline")
    for part in "#answer img", "#replay canvas":
        assert page.locator(part).first.bounding_box()["y"] < 700


def test_every_link_leads_somewhere_and_every_figure_has_its_numbers(page, report):
    for link in map(urlparse, page.evaluate("[...document.links].map(a => a.href)")):
        assert Path(unquote(link.path)).is_file()
        assert not link.fragment or page.locator(f"#{link.fragment}").count() == 1
    for figure in page.locator(".exhibit:has(img)").all():
        numbers = pd.read_csv(report / figure.get_by_text("Numbers").get_attribute("href"))
        assert len(numbers) and len(numbers.select_dtypes("number").columns) > 1
        assert (report / figure.get_by_text("PDF").get_attribute("href")).stat().st_size > 1000
    page.get_by_role("link", name="All experiments").click()
    assert page.title() == "Experiments"


def test_the_numbers_of_a_curve_are_the_means_of_the_runs(report):
    curves = pd.read_csv(report / "figures/generations.csv").query("column == 'best_fitness'")
    log = pd.read_csv(report / "tables/generations.csv").groupby(["condition", "generation"])
    np.testing.assert_allclose(curves["mean"], log["best_fitness"].mean())
    reach = 12.7062 * log["best_fitness"].sem()  # Student's t for two runs
    np.testing.assert_allclose(curves["high"] - curves["mean"], reach, rtol=1e-4)


def test_a_figure_is_enlarged_and_put_back_from_the_keyboard(page):
    usual = page.locator("#answer img").bounding_box()["width"]
    page.focus("#answer .enlarge")
    page.keyboard.press("Enter")
    assert page.locator("#enlarged img").bounding_box()["width"] > 1.5 * usual
    page.keyboard.press("Escape")
    assert page.locator("#enlarged").is_hidden()


def test_back_closes_an_enlarged_figure_and_stays_on_the_page(page):
    address = page.url
    page.click("#answer .enlarge")
    page.go_back()
    page.wait_for_selector("#enlarged", state="hidden")
    assert page.url == address


def test_a_phone_cuts_nothing_and_shrinks_no_figures_text(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.evaluate("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not page.evaluate(PAST_THE_EDGE, "#answer img, td, .verdict, pre, code")
    assert page.locator(".claims .number").count()
    assert not page.evaluate(SPLIT_WORDS, ".number, .verdict")
    an_inch = "[...document.images].map(x => x.width / x.style.getPropertyValue('--across'))"
    assert min(page.evaluate(an_inch)) > 71  # so that a point is a pixel


def test_all_of_every_table_and_figure_is_on_a_printed_page(page):
    page.set_viewport_size({"width": A4_INSIDE_MARGINS, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.get_by_text("optimiser.name=neat").is_visible()
    assert page.locator("#exhibit-wide .number").count() == 33
    assert not page.evaluate(PAST_THE_EDGE, "td, th, main img, pre, canvas")
    assert not page.evaluate(SPLIT_WORDS, ".number, .verdict")
    assert page.locator("nav").is_hidden()


def test_figures_shrink_until_they_fit_the_page(tmp_path, monkeypatch):
    def speckled():
        figure, (ax,) = panels(1, 1, (2, 2))
        ax.imshow(np.random.default_rng(0).random((99, 99)))
        return figure

    plates = [Plate(name, "", "", speckled, pd.DataFrame) for name in "ab"]
    monkeypatch.setattr(exhibits, "MOST_IMAGE_BYTES", 20_000)
    assert 10_000 < sum(len(x.webp) for x in exhibits.write_exhibits(tmp_path, plates)) <= 20_000
