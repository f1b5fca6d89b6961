"""What goes to the cluster, and what the cluster must have already."""

import io
import os
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from raysel.backends.machine import Node
from raysel.errors import InputError
from raysel.remote import head, submission
from raysel.remote.bundle import bundle
from raysel.study.planning.capacity import check_cluster_memory
from raysel.study.planning.jobs import load_job
from raysel.study.planning.memory import memory_needed
from tests.tables import plans_of


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RAYSEL_JOBS", str(tmp_path / "jobs"))
    for name in ("a/t.csv", "b/t.csv", "labels.csv", "private.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    return tmp_path


def job_from(folder, text):
    (folder / "job.toml").write_text(text)
    return load_job(folder / "job.toml")


def check(files=None, modules=()):
    return head.check(files or {}, list(modules), None)


def test_the_cluster_gets_the_same_studies_and_only_their_files(folder):
    text = 'each = "*/t.csv"\nlabels = "labels.csv"\nout = "here"\ntime_limit = "2m"\n'
    job = job_from(folder, text + "[[studies]]\nseed = 1\n[[studies]]\nseed = 2")
    archive = zipfile.ZipFile(io.BytesIO(bundle(job, "job.toml").archive))
    assert len(archive.namelist()) == 5
    archive.extractall(folder / "cluster")

    def seen(study):
        files = [Path(path).read_text() for path in (*study.tables, study.labels)]
        return files, study.model_dump(exclude={"tables", "labels", "out"})

    there = load_job(folder / "cluster" / "job.toml")
    assert [seen(study) for study in there.studies] == [seen(study) for study in job.studies]
    assert there.execution.out is None


def test_the_key_follows_data_and_design_alone(folder):
    def key(text=""):
        return bundle(job_from(folder, f'tables = "a/t.csv"\n{text}'), "job.toml").key

    first = key()
    os.utime(folder / "a/t.csv", (1e9, 1e9))
    assert key("workers = 3\ntracking = false") == first != key("seed = 1")
    (folder / "a/t.csv").write_text("other")
    assert key() != first


def test_data_over_the_limit_is_read_on_the_cluster(folder, monkeypatch):
    monkeypatch.setattr("raysel.remote.bundle.UPLOAD_LIMIT", 1000)
    large = folder / "large.csv"
    large.write_bytes(os.urandom(2000))
    (folder / "a/t.csv").write_text("0," * 2000)  # fits once compressed
    job = job_from(folder, 'tables = ["a/t.csv", "large.csv", "s3://bucket/t.csv"]')
    left_out = bundle(job, "job.toml").left_out
    assert left_out == {str(large): 2000}
    check(left_out)
    large.unlink()
    with pytest.raises(InputError, match="path or URI that the cluster can reach"):
        check(left_out)
    with pytest.raises(InputError, match="here or on the cluster"):
        check(bundle(job, "job.toml").left_out)


def test_a_users_own_selector_must_be_installed(folder):
    job = job_from(folder, """methods = ["t_score+my_lab.picks.Mine(a=0.5, b='x.y')", "a:B"]""")
    assert job.packages == ["a", "my_lab"]
    with pytest.raises(InputError, match="'my_lab': install it on every node"):
        check(modules=["my_lab"])


def test_the_heads_own_server_gets_its_token_and_no_other_does(monkeypatch):
    own = "http://raysel:token@127.0.0.1:5000"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", own)
    assert head.tracking_uri(None, "http://mine") == own
    assert head.tracking_uri("http://127.0.0.1:5000/", None) == own
    assert head.tracking_uri("http://other", None) == "http://other"


def test_each_node_is_judged_by_what_it_runs(folder):
    text = 'tables = "example:breast_cancer"\nmethods = "t_score"\nn_features = 3\ntrials = 4'
    (plan,) = plans_of(job_from(folder, text))
    driver, worker = memory_needed(plan)
    driving, working = Node("head", 0, driver, True), Node("worker", 8, 8 * worker, False)
    check_cluster_memory(memory_needed(plan), plan.settings, [driving, working])
    for small in (driving._replace(cores=1), working._replace(cores=9)):
        with pytest.raises(InputError, match=f"on the cluster's node {small.name}"):
            check_cluster_memory(memory_needed(plan), plan.settings, [driving, working, small])


@pytest.mark.parametrize(
    ("sizes", "message", "kept"),
    [
        ({"01-a/result.json": 2}, "did not finish", True),
        ({"01-a/result.json": 3}, "did not arrive whole", False),
        ({"../../result.json": 2}, "not in the job's folder", False),
    ],
)
def test_a_partial_fetch_is_not_called_done(sizes, message, kept, tmp_path, monkeypatch):
    call = SimpleNamespace(answer=lambda: {"link": "link", "sizes": sizes}, node_id="head")
    monkeypatch.setattr(submission, "HeadCall", lambda *_, **__: call)
    cluster = SimpleNamespace(jobs=list, download=lambda _, __, target: target.write_text("{}"))
    with pytest.raises(OSError, match=message):
        submission.fetch(cluster, "job-0123456789ab-1", str(tmp_path / "out"))
    assert list(tmp_path.rglob("result.json")) == [tmp_path / "out/01-a/result.json"] * kept
