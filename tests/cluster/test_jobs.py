"""Jobs on a real cluster end with the numbers of an undisturbed local run."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import requests

from raysel.cli import main
from raysel.study.planning.capacity import MemoryNeed
from tests.cluster import gated
from tests.cluster.gated import FREE_FITS
from tests.cluster.numbers import numbers
from tests.processes import family, free_ports, is_running, kill, wait_until

pytestmark = pytest.mark.ray

TRIALS = 16
JOB = f"""
tables = "data/my table.csv"
target = "outcome"
methods = ["t_score", "tests.cluster.gated.Gated(k=3)"]
n_features = 3
trials = {TRIALS}
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 12))).add_prefix("feature")
    table["outcome"] = np.where(table.feature0 + table.feature1 > 0, "ill", "well")
    (folder / "data").mkdir()
    table.to_csv(folder / "data" / "my table.csv", index=False)
    (folder / ".gitignore").write_text("data/")
    (folder / "private.txt").write_text("not for the cluster")
    (folder / "it's $(a) job.toml").write_text(JOB)
    return folder / "it's $(a) job.toml"


@pytest.fixture(scope="module")
def undisturbed(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GATE", str(folder))
        flags = ["--backend=serial", "--no-tracking", f"--out={folder / 'run'}"]
        assert main(["run", str(job), *flags]) == 0
    return numbers(folder / "run")


@pytest.fixture
def raysel(cluster, capsys, tmp_path, monkeypatch):
    """Runs a command against the cluster, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GATE", str(tmp_path))

    def run(*words, status=0):
        capsys.readouterr()
        ended = main([words[0], "--address", cluster.address, *map(str, words[1:])])
        printed = "".join(capsys.readouterr())
        assert ended == status, printed
        return printed

    return run


@pytest.fixture
def gate(cluster):
    for note in cluster.gate.iterdir():
        note.unlink()
    (cluster.gate / "closed").touch()
    yield cluster.gate
    (cluster.gate / "closed").unlink(missing_ok=True)


def held_up(gate):
    """The workers that wait at the gate, once both do."""
    wait_until(lambda: len(list(gate.glob("waiting-*"))) == 2)
    return {int(note.name.split("-")[1]) for note in gate.glob("waiting-*")}


def test_a_private_cluster_listens_on_loopback_only(cluster):
    started = {process.pid for process in family(cluster.head)}
    listening = {
        connection.laddr.ip.removeprefix("::ffff:")
        for connection in psutil.net_connections()
        if connection.pid in started and connection.status == psutil.CONN_LISTEN
    }
    assert listening - {"::1"} == {"127.0.0.1"}


def test_a_job_is_submitted_stopped_resumed_tracked_and_fetched(
    raysel, job, undisturbed, cluster, gate, monkeypatch
):
    first = re.search(r"Submitted (\S+)", raysel("submit", job, "--no-wait", "--no-tracking"))[1]
    waiting = held_up(gate)
    assert raysel("job", "status", first).startswith(f"{first} running\n")
    assert "already running" in raysel("submit", job, status=2)
    assert "still running" in raysel("job", "fetch", first, status=2)
    assert raysel("job", "stop", first) == f"{first} stopped\n"
    assert "60 patients" in raysel("job", "logs", first)
    assert "finished no study" in raysel("job", "fetch", first, status=1)

    wait_until(lambda: not any(map(is_running, waiting)))
    (gate / "closed").unlink()
    with monkeypatch.context() as patch:
        patch.setattr("raysel.study.planning.capacity.usable_memory", lambda: 0)  # a small laptop
        printed = raysel("submit", job, "--out", "results")
    token = (cluster.folder / "state" / "mlflow-token").read_text()
    assert "Resuming" in printed
    assert token not in printed + cluster.head.log.read_text()
    assert numbers(Path("results")) == undisturbed
    assert len(list(gate.glob("fit-*"))) < TRIALS + FREE_FITS
    Path("results/result.json").write_text('{"data_hash": "of an earlier table"}')
    assert "on other data" in raysel("job", "fetch", first, "--out", "results", status=2)

    api = f"{cluster.mlflow}/api/2.0/mlflow"
    asked = f"{api}/experiments/get-by-name?experiment_name=raysel"
    assert requests.get(asked).status_code == 401
    assert requests.get(asked, auth=("me", "a guess")).status_code == 401
    found = requests.get(asked, headers={"Authorization": f"Bearer {token}"}).json()
    query = {"experiment_ids": [found["experiment"]["experiment_id"]]}
    runs = requests.post(f"{api}/runs/search", json=query, auth=("me", token)).json()["runs"]
    assert [run["info"]["status"] for run in runs] == ["FINISHED"] * 3
    assert list((cluster.folder / "state" / "artifacts").rglob("summary.csv"))


def test_many_studies_with_an_own_module_are_listed_fetched_early_and_resumed(raysel, job, gate):
    Path("mine.py").write_text("from beside import Gated as Mine")
    Path("beside.py").write_text(Path(gated.__file__).read_text())
    Path("many.toml").write_text(
        f"tables = '{job.parent}/data/my table.csv'\ntarget = 'outcome'\ntrials = {TRIALS}\n"
        "studies = [{name = 'quick', methods = 't_score'}, {name = 'wrong', n_features = 99},\n"
        "  {name = 'held', methods = 'mine.Mine(k=3)', permutations = 1}]"  # so it runs last
    )
    flags = ["many.toml", "--no-tracking"]
    first = re.search(r"Submitted (\S+)", raysel("submit", *flags, "--no-wait"))[1]
    wait_until(lambda: list(gate.glob("waiting-*")))
    wait_until(lambda: "1 of 2 studies" in raysel("job", "status", first))
    assert re.search(rf"{first} .* running  1 of 2 studies", raysel("job", "list"))
    assert "so far" in raysel("job", "fetch", first, "--out", "results")
    assert len(list(Path("results").glob("*/result.json"))) == 1
    raysel("job", "stop", first)

    (gate / "closed").unlink()
    assert "wrong cannot be studied" in raysel("submit", *flags, "--out", "results", status=3)
    assert main(["run", *flags, "--backend=serial", "--out=here"]) == 3
    assert Path("results/studies.csv").read_text() == Path("here/studies.csv").read_text()


def dataset_actors(cluster):
    nodes = {process.pid for node in (cluster.head, cluster.worker) for process in family(node)}
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if process.pid in nodes and "ray::DatasetStore" in "".join(process.info["cmdline"] or ())
    ]


def test_a_plain_ray_job_outlives_its_dataset_actor_and_a_node(
    raysel, job, undisturbed, cluster, gate, tmp_path
):
    job = job.copy(job.with_name("plain.toml"))  # Ray 2.55's own command lets the shell expand $(a)
    flags = f"--backend ray --no-tracking --out {tmp_path / 'results'}".split()
    submit = [Path(sys.executable).parent / "ray", "job", "submit", "--address", cluster.address]
    submit += ["--no-wait", "--submission-id", "plain", "--", "raysel", "run", job, *flags]
    subprocess.run(submit, check=True, capture_output=True)
    waiting = held_up(gate)
    kill(wait_until(lambda: dataset_actors(cluster)))
    node = family(cluster.worker)[1:]  # all but the script, which should notice
    assert len(waiting & {process.pid for process in node}) == 1
    kill(node)
    (gate / "closed").unlink()
    log = raysel("job", "logs", "plain", "--follow")
    assert raysel("job", "status", "plain") == "plain succeeded\n", log
    assert numbers(tmp_path / "results") == undisturbed
    assert cluster.worker.wait() != 0


def test_a_wrong_token(raysel, job, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "wrong")
    assert "refused your token" in raysel("submit", job, status=2)


def test_an_address_that_is_no_cluster(raysel, job, cluster):
    for address in (f"127.0.0.1:{free_ports(1)[0]}", cluster.mlflow, "http://["):
        assert "No Ray cluster answers" in raysel("submit", job, "--address", address, status=2)


def test_an_unreachable_tracking_server(raysel, job):
    uri = f"http://me:secret@127.0.0.1:{free_ports(1)[0]}"
    printed = raysel("submit", job, "--tracking-uri", uri, status=2)
    assert "cannot reach the tracking server" in printed
    assert "secret" not in printed


def test_another_version(raysel, job, monkeypatch):
    monkeypatch.setattr("raysel.remote.calls.__version__", "0.0.1")
    assert re.search(r"needs raysel 0\.0\.1 .* Found raysel \d", raysel("submit", job, status=2))


def test_a_bad_job_is_not_uploaded(raysel, job, monkeypatch):
    monkeypatch.delattr("raysel.remote.client.Cluster.upload")
    bad = job.with_name("bad.toml")
    bad.write_text(JOB.replace('"outcome"', '"outcom"'))
    assert "outcom" in raysel("submit", bad, status=2)


def test_memory_is_judged_by_the_clusters_nodes(raysel, job, monkeypatch):
    monkeypatch.setattr("raysel.jobs.work.memory_needed", lambda _: MemoryNeed(0, 2**50))
    assert "on the cluster's node" in raysel("submit", job, status=2)


def test_other_results_are_never_overwritten(raysel, job):
    assert "holds other files" in raysel("submit", job, "--out", job.parent, status=2)


def test_an_unknown_job(raysel):
    assert "has no job" in raysel("job", "status", "../version", status=2)
