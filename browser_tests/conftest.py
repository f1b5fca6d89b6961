"""A headless Chromium that reaches only this machine, and five studies for it to look at."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tables import cohort

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE = 120_000  # milliseconds; only a failure waits that long
LONG_NAME = "wavelet-LLH_glszm_LargeAreaHighGrayLevelEmphasis_of_the_tumour_in_the_arterial_phase"
JOB = """
target = "outcome"
trials = 4
backend = "serial"
n_features = [2, 3]
studies = [
    { name = "first", tables = "classes.csv" },
    { name = "second", tables = "classes.csv", seed = 1 },
    { name = "third & <b>", tables = "classes.csv", seed = 2, clinical = "f1" },
    { name = "survival", tables = "survival.csv", event = "died" },
]
"""


@pytest.fixture(scope="session")
def environment():
    return {name: value for name, value in os.environ.items() if "MLFLOW_TRACKING" not in name}


@pytest.fixture(scope="session")
def project(tmp_path_factory, environment):
    """A job of four studies, one more on its own, and its external validation."""
    folder = tmp_path_factory.mktemp("project")
    for kind in ("classes", "survival"):
        for name, seed in ((kind, 0), (f"new {kind}", 1)):
            table = cohort(kind, 150, 16, seed)[0].rename(columns={"f0": LONG_NAME})
            table.to_csv(folder / f"{name}.csv", index=False)
    (folder / "job.toml").write_text(JOB)
    alone = ["classes.csv", "--target=outcome", "--trials=4", "--backend=serial", "--out=alone"]
    for words in (
        ["run", "job.toml", "--out=job"],
        ["compare", *alone],
        ["validate", "alone", "new classes.csv", "--out=external"],
    ):
        command = [sys.executable, "-m", "raysel", *words]
        subprocess.run(command, cwd=folder, env=environment, check=True)
    return folder


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Install Chromium, or give its path in CHROMIUM."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1920, "height": 1000})
    context.set_default_timeout(PATIENCE)
    yield context.new_page()
    context.close()
