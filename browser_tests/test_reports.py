import pytest
from playwright.sync_api import expect


def test_a_job_links_to_each_study_and_back(page, project):
    page.goto((project / "job/report.html").as_uri())
    for name in ("first", "second", "third & <b>", "survival"):
        page.get_by_role("link", name=name, exact=True).first.click()
        expect(page.locator("h1")).to_have_text(name)
        page.get_by_role("link", name="Comparison of methods").click()
        expect(page.get_by_role("heading", name="Comparison of methods")).to_be_in_viewport()
        page.get_by_role("link", name="All studies").click()
        expect(page.locator("h1")).to_have_text("job")


@pytest.mark.parametrize("folder", ["job", "job/04-survival", "alone", "external"])
def test_a_phone_does_not_scroll_sideways(page, project, folder):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((project / folder / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 390)")


def test_a_figure_opens_at_full_size(page, project):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((project / "alone/report.html").as_uri())
    page.get_by_alt_text("The decision graph").click()
    page.wait_for_url("**/figures/decision_graph.svg")
    assert page.evaluate("document.documentElement.getBoundingClientRect().width") > 900


def test_table_headers_repeat_in_print(page, project):
    page.goto((project / "alone/report.html").as_uri())
    page.emulate_media(media="print")
    # A header repeats only if its table is in no scrolling box.
    styles = page.evaluate(
        """[...document.querySelectorAll('table')].map(table =>
            getComputedStyle(table.tHead).display + getComputedStyle(table.parentNode).overflowX)"""
    )
    assert set(styles) == {"table-header-groupvisible"}
