"""The manual's examples run, its other commands parse, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from raysel.cli import main, parsed
from tests.tables import frame

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("raysel ")]


def radiomics(seed):
    table = frame(70, 14, seed).rename(columns=lambda name: re.sub("^f", "original_glcm_", name))
    table.insert(1, "Image", table["ID"] + ".nrrd")
    table.insert(2, "diagnostics_Versions_PyRadiomics", "v3.0.1")
    return table.rename(columns={"outcome": "response"})


@pytest.mark.parametrize(
    "name", ["walkthrough", "jobs", "python", "architecture", "outcomes", "sites-and-covariates"]
)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    radiomics(0).drop(columns="response").to_csv("features.csv", index=False)
    radiomics(0)[["ID", "response"]].to_csv("outcomes.csv", index=False)
    radiomics(1).to_csv("external.csv", index=False)
    names, ran = {}, 0
    for language, block in blocks(ROOT / "docs" / f"{name}.md"):
        if language == "toml":
            Path(block.split()[1]).write_text(block)
        if language == "python":
            exec(block, names)
            ran += 1
        for words in commands(block) if language == "sh" else []:
            untracked = ["--no-tracking"] * (words[0] in ("compare", "search", "run"))
            assert main(words + untracked) == 0
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_resolve(page):
    for _, block in blocks(page):
        assert all(parsed(words) for words in commands(block))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_demo(tmp_path, capsys):
    assert main(["demo", "--trials", "10", "--no-tracking", "--out", str(tmp_path / "demo")]) == 0
    assert "tells malignant from benign" in capsys.readouterr().out
