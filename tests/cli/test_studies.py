import json
import subprocess
import sys

import pandas as pd
import pytest

import raysel
from raysel.cli import main
from tests.tables import frame

pytestmark = pytest.mark.slow

QUICK = ["--target", "outcome", "--trials", "5", "-k", "3", "--backend", "serial", "--no-tracking"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("table.csv", index=False)


def test_compare_load_and_predict(tmp_path, capsys):
    assert main(["compare", "table.csv", *QUICK, "--out", "run"]) == 0
    stored, shown = json.loads((tmp_path / "run/result.json").read_text()), capsys.readouterr().out
    assert (stored["format"], stored["n_samples"], stored["n_features"]) == (3, 80, 24)
    assert (stored["classes"], stored["positive"]) == ({"healthy": 48, "sick": 32}, "sick")
    assert stored["name"] == "run" and "fisher_score" not in shown and "more methods" in shown
    assert all(word in shown for word in [stored["best"], *stored["features"], "Run folder: run"])
    fresh = raysel.compare("table.csv", "outcome", trials=5, n_features=3, backend="serial")
    loaded = raysel.load("run")
    assert (loaded.auc, loaded.signature) == (fresh.auc, fresh.signature)
    summaries = [result.summary.drop(columns="seconds") for result in (loaded, fresh)]
    pd.testing.assert_frame_equal(*summaries, check_exact=True)

    frame(seed=2).to_csv("new.csv", index=False)
    for table, kind in (("table.csv", "Training"), ("new.csv", "External")):
        assert main(["predict", "run", table, "--target", "outcome", "--out", "p.csv"]) == 0
        assert f"{kind} AUC" in capsys.readouterr().out
        pd.testing.assert_frame_equal(pd.read_csv("p.csv"), fresh.predict(table))
    assert main(["predict", "run", "table.csv", "--out", "table.csv"]) == 2

    before = (tmp_path / "run/summary.csv").read_bytes()
    assert main(["compare", "table.csv", *QUICK, "--out", "run"]) == 0
    assert main(["compare", "table.csv", *QUICK, "--out", "run", "--seed", "1"]) == 2
    assert "seed 0, not 1" in capsys.readouterr().err
    frame(seed=1).to_csv("table.csv", index=False)
    assert main(["compare", "table.csv", *QUICK, "--out", "run"]) == 2
    assert "other data" in capsys.readouterr().err
    assert (tmp_path / "run/summary.csv").read_bytes() == before


def test_search_shows_and_draws_its_path(tmp_path, capsys):
    assert main(["search", "table.csv", *QUICK, "--classifier", "tree", "--out", "run"]) == 0
    shown = capsys.readouterr().out
    assert all(word in shown for word in ("layer 1", "vote", "lasso@5", "lasso@10"))
    assert {"search_path.svg", "tree.svg"} <= {p.name for p in (tmp_path / "run/figures").iterdir()}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--target", "outcom"], "outcome"),
        (["--methods", "laso"], "Did you mean 'lasso'"),
        (["-k", "24"], "Cannot choose 24 of 24"),
        (["--trials", "many"], "trials cannot be 'many'"),
        (["--backend", "dask"], "invalid choice"),
        (["--out", "."], "already holds other files"),
    ],
)
def test_wrong_input_is_one_line_and_writes_nothing(tmp_path, capsys, words, message):
    assert main(["compare", "table.csv", *QUICK, *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_help_and_workers_import_nothing_heavy():
    def loaded(code):
        script = f"import sys\ntry: {code}\nfinally: print(*sys.modules, file=sys.stderr)"
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert done.returncode == 0
        return set(done.stderr.split())

    heavy = {"ray", "mlflow", "matplotlib", "pandas", "sklearn"}
    for words in (["--help"], ["compare", "--help"]):
        assert not loaded(f"from raysel.cli import main; main({words})") & {*heavy, "numba"}
    assert (
        not loaded("import raysel.study.trials.worker, raysel.selectors.methods.wrappers.apriori")
        & heavy
    )


def test_a_selector_beside_the_job_file_runs_on_workers(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/our_selectors.py").write_text(
        "from sklearn.feature_selection import SelectKBest\nclass Ours(SelectKBest): pass\n"
    )
    (tmp_path / "lab/job.toml").write_text(
        'tables = "../table.csv"\ntarget = "outcome"\nmethods = ["our_selectors.Ours", "f_score"]'
    )
    assert (
        main(["run", "lab/job.toml", "--trials", "3", "-k", "2", "--no-tracking", "--out", "run"])
        == 0
    )
    assert raysel.load("run").row("f_score")["twin_of"] == "our_selectors.Ours"
