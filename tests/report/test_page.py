"""The report in a real browser."""

import pytest

from tests.conftest import edit, make_project, run

HOSTILE = "</script><img src=x onerror=alert(1)> $x^$ & {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def report(browser, tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("page"))
    task = project.with_name("task.py")
    edit(task, '"goal x"', repr(HOSTILE))
    edit(task, 'label="puck"', f"label={HOSTILE!r}")
    return run(project, project.parent / "out", {"description": HOSTILE}, report=True).folder


@pytest.fixture
def page(browser, report):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on(
        "request",
        lambda r: r.is_navigation_request() or r.url.startswith("data:") or trouble.append(r.url),
    )
    page.goto((report.parent / "index.html").as_uri())
    page.get_by_role("link", name="puck").click()
    page.wait_for_selector("#replay[aria-busy=false]")
    yield page
    assert not trouble
    page.close()


def test_users_text_stays_text_and_every_figure_shows(page, report):
    assert page.locator("p.lead").inner_text() == HOSTILE
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert (
        len(widths)
        == len(list(report.glob("figures/*.png")))
        == len(list(report.glob("figures/*.pdf")))
    )
    assert min(widths) > 500
