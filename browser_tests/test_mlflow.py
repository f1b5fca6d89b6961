import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

STUDIES = ("job: first", "job: second", "job: third & <b>", "job: survival", "alone")


@pytest.fixture
def link(project, environment):
    command = [sys.executable, "-m", "raysel", "ui"]
    with subprocess.Popen(
        command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


def test_the_link_shows_every_study_and_each_leads_to_its_methods(page, project, link):
    with closing(sqlite3.connect(project / "raysel-runs/mlflow.db")) as store:
        assert store.execute("SELECT COUNT(*) FROM runs").fetchone()[0] > 200
    first = json.loads((project / "job/01-first/result.json").read_text())

    page.goto(link)
    for name in STUDIES:
        expect(page.get_by_role("link", name=name, exact=True)).to_be_visible()
    expect_columns(page, "auc", "c_index", "stability", "n_features")
    expect(page.get_by_role("link", name="lasso@2")).to_have_count(0)

    page.get_by_role("link", name="job: first", exact=True).click()
    expect(page.get_by_text(f"is {first['auc']['value']:.3f} (95% interval")).to_be_visible()

    methods = opened(page, "All its methods")
    count = len(pd.read_csv(project / "job/01-first/summary.csv"))
    expect(methods.get_by_text(f"{count} matching runs")).to_be_visible()
    expect_columns(methods, "auc", "stability", "n_features", "study")
    methods.close()

    expect(opened(page, "Report").frame_locator("iframe").first.locator("h1")).to_have_text("first")


def opened(page, link):
    """MLflow opens a description's links in a new tab."""
    with page.context.expect_page() as tab:
        page.get_by_role("link", name=link, exact=True).click()
    return tab.value


def expect_columns(page, *names):
    for name in names:
        header = page.get_by_role("columnheader").get_by_text(name, exact=True)
        expect(header.first).to_be_in_viewport()
