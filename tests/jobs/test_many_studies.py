"""Jobs of several studies: many outcomes, many tables, failures and their page."""

import os
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import raysel
from raysel.cli import main
from raysel.cli.progress import last_progress, progress_line
from raysel.jobs import run
from raysel.metrics.mean_ranks import mean_ranks
from raysel.selectors.method import Method, ranked

pytestmark = pytest.mark.slow

QUICK = {"methods": "lasso,f_score", "trials": 12}
FLAGS = ["--methods=lasso,f_score", "--trials=12"]


@pytest.fixture(autouse=True)
def screen(tmp_path, monkeypatch):
    """Features, and six outcomes with gaps. The first three follow g0 and g1."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(90, 15))).add_prefix("g")
    y = pd.DataFrame(random.normal(size=(90, 6))).add_prefix("drug_")
    y.iloc[:, :3] += 1.5 * (X["g0"] + X["g1"]).to_numpy()[:, None]
    y = y.mask(random.random(y.shape) < 0.1)
    X.join(y).to_csv("screen.csv", index=False)
    return pd.read_csv("screen.csv").filter(regex="^g"), pd.read_csv("screen.csv")[y.columns]


def numbers(result):
    """As text, in which NaN equals NaN."""
    return repr((result.performance, result.stability, result.signature, result.signal_p))


@pytest.mark.parametrize("backend", ["serial", "local", "ray"])
def test_each_outcome_gives_what_it_gives_alone(backend, screen):
    X, y = screen
    by_file = raysel.compare("screen.csv", "drug_*", backend=backend, workers=2, **QUICK)
    by_frame = raysel.compare(X, y, backend=backend, workers=2, **QUICK)
    assert list(by_file) == list(by_frame) == list(y)
    for name in y:
        alone = raysel.compare(X, y[name], backend="serial", **QUICK)
        assert numbers(by_file[name]) == numbers(by_frame[name]) == numbers(alone)
        assert alone.n_samples == y[name].count()


def test_a_column_of_exactly_that_name_wins(screen):
    X, y = screen
    table = X.assign(**{"a,b": y["drug_0"], "a": y["drug_4"], "b": y["drug_5"]})
    assert raysel.compare(table, "a,b", backend="serial", **QUICK).target == "a,b"
    assert list(raysel.compare(table, "b,a", backend="serial", **QUICK)) == ["b", "a"]
    with pytest.raises(raysel.InputError, match="'c' matches no column"):
        raysel.compare(table, "a,c", backend="serial", **QUICK)


def test_what_is_taken_for_an_outcome(screen):
    X, y = screen
    settings = {"backend": "serial", "methods": "f_score", "trials": 3}

    def widths(*given, **more):
        results = raysel.compare(*given, **settings, **more)
        assert not results.failed
        return {name: result.n_features for name, result in results.items()}

    both = {"drug_0": 15, "drug_1": 15}
    whole = X.join(y[list(both)])
    assert widths(whole, whole[list(both)]) == widths(whole, "drug_*", feature="*") == both
    assert widths(X, y.iloc[:, 4:].set_axis(["g0", "g1"], axis=1)) == {"g0": 15, "g1": 15}
    ids = [f"P{number}" for number in range(len(X))]
    X.assign(id=ids).to_csv("features.csv", index=False)
    y[list(both)].assign(patient=ids).to_csv("labels.csv", index=False)
    assert widths("features.csv", "*", labels="labels.csv") == both
    whole.set_axis(ids).T.to_csv("turned.csv")
    assert widths("turned.csv", "drug_0,drug_1") == both


def test_a_failed_study_is_quoted_in_no_tracked_file_and_joins_once_mended(screen):
    X, y = screen
    table = X.join(y[["drug_0", "drug_1"]])
    table.assign(drug_0="Jane Doe").to_csv("screen.csv", index=False)
    command = ["compare", "screen.csv", "--target=drug_*", *FLAGS, "--no-tracking", "--out=run"]
    assert main(command) == 3
    assert "Jane Doe" in raysel.load("run").failed["drug_0"]
    assert "Jane" not in Path("run/studies.csv").read_text() + Path("run/report.html").read_text()
    table.to_csv("screen.csv", index=False)
    assert main(command) == 0
    results = raysel.load("run")
    Path("run").rename("gone")
    assert [result.signal for result in results.values()] == [True, True]


def test_a_job_files_other_targets_are_no_features():
    Path("job.toml").write_text(
        'tables = "screen.csv"\ndrop = "drug_[2-5]"\n'
        'studies = [{name = "a", target = "drug_0"}, {name = "b", target = "drug_1"},\n'
        '  {name = "given a", target = "drug_1", clinical = "drug_0"}]'
    )
    assert main(["run", "job.toml", *FLAGS, "--no-tracking", "--out=run"]) == 0
    results = raysel.load("run")
    assert {result.n_features for result in results.values()} == {15}
    assert results["given a"].clinical == ["drug_0"]


def test_the_page_the_table_and_mlflow_follow_the_q_values(screen, capsys):
    pd.read_csv("screen.csv").assign(drug_flat=1.5).to_csv("screen.csv", index=False)
    assert main(["compare", "screen.csv", "--target=drug_*", *FLAGS, "--out=screen"]) == 3
    assert "drug_flat cannot be studied" in capsys.readouterr().err
    results, studies = raysel.load("screen"), pd.read_csv("screen/studies.csv", index_col="study")
    assert list(results.failed) == ["drug_flat"]
    assert list(studies["verdict"]) == ["signature"] * 3 + ["no signal"] * 3 + ["failed"]
    expected = multipletests([result.signal_p for result in results.values()], method="fdr_bh")[1]
    assert list(studies["q_value"][:6]) == pytest.approx(expected)
    assert len(pd.read_csv("screen/summary.csv")) == len(results.methods) == 12
    assert "3 of 6 studies found a signature" in Path("screen/report.html").read_text()
    recurring = pd.read_csv("screen/tables/recurring_features.csv")
    assert set(recurring["Feature"][recurring["Confirmed in"] == 3]) == {"g0", "g1"}

    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/raysel-runs/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("raysel").experiment_id])
    by_name = {logged.info.run_name: logged.data for logged in runs}
    assert by_name.keys() == {"screen", *(f"screen: {name}" for name in results)}
    assert by_name["screen: drug_0"].metrics["q_value"] == pytest.approx(expected[0])


def test_a_large_job_makes_the_pages_that_are_wanted(monkeypatch):
    monkeypatch.setattr(run, "MOST_PAGES", 4)
    raysel.compare("screen.csv", "drug_*", backend="serial", out="run", **QUICK)
    assert len(list(Path("run").glob("*/report.html"))) == 3
    assert main(["report", "run/06-drug_5"]) == main(["report", "run"]) == 0
    assert "06-drug_5/report.html" in Path("run/report.html").read_text()


def test_a_job_that_was_cut_short_goes_on(monkeypatch):
    settings = {"backend": "local", "workers": 2, **QUICK}
    expected = raysel.compare("screen.csv", "drug_*", **settings)
    written, write_files = [], run.write_files

    def until_the_disk_is_full(files, folder):
        if len(written) == 2:
            raise OSError("No space left")
        written.append(folder)
        write_files(files, folder)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(run, "write_files", until_the_disk_is_full)
        raysel.compare("screen.csv", "drug_*", out="run", **settings)
    journal = next(Path("run").glob("*/.journal"))
    journal.write_bytes(journal.read_bytes()[:-20])
    before = (written[0] / "result.json").read_bytes()
    resumed = raysel.compare("screen.csv", "drug_*", out="run", **settings)
    assert list(map(numbers, resumed.values())) == list(map(numbers, expected.values()))
    assert (written[0] / "result.json").read_bytes() == before


class Crashing(Method):
    outcomes = ("continuous",)

    def select(self, training):
        if training.y.std() > 1.5:
            os._exit(1)
        return ranked(training.Z[0])


def test_a_method_that_kills_its_worker_costs_only_its_row():
    results = raysel.compare(
        "screen.csv", "drug_0,drug_5", methods=["lasso", Crashing()], trials=2, workers=2
    )
    statuses = [result.row("Crashing()")["status"] == "failed" for result in results.values()]
    assert statuses == [True, False]


def test_the_p_value_is_the_level_at_which_the_interval_reaches_chance(screen):
    X, y = screen
    for noise in (2, 2.5, 3, 4, 5):
        result = raysel.compare(X, y["drug_0"] + noise * y["drug_5"], backend="serial", **QUICK)
        assert (result.signal_p <= 0.025) == (result.performance.low > 0) == result.signal


def test_friedmans_test():
    values = np.random.default_rng(0).normal(size=(12, 5)).round(1) + np.arange(5) // 3
    found = mean_ranks(values)
    assert found.friedman_p == pytest.approx(stats.friedmanchisquare(*values.round(9).T).pvalue)
    # Demšar (2006) tabulates 2.728 for five methods.
    assert found.critical_difference == pytest.approx(2.728 * (5 * 6 / (6 * 12)) ** 0.5, rel=1e-3)


def test_a_status_is_the_logs_last_progress():
    lines = [
        progress_line("studies", 2, 22, 900),
        progress_line("studies", 13, 22, 250),
        "Other text",
    ]
    assert last_progress("\n".join(lines)) == "13 of 22 studies, about 4 min left"
