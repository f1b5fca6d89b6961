"""What goes to the cluster, and what the cluster must have already."""

import io
import os
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from raysel.cli.remote import on_cluster, submission
from raysel.cli.remote.bundle import bundle
from raysel.errors import InputError
from raysel.study.jobs import load_job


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
    return on_cluster.check(files or {}, list(modules), False, None, None)


def test_the_cluster_gets_the_same_studies_and_only_their_files(folder):
    text = 'each = "*/t.csv"\nlabels = "labels.csv"\nout = "here"\ntime_limit = "2m"\n'
    job = job_from(folder, text + "[[studies]]\nseed = 1\n[[studies]]\nseed = 2")
    archive = zipfile.ZipFile(io.BytesIO(bundle(job, "job.toml").archive))
    assert len(archive.namelist()) == 4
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
    monkeypatch.setattr("raysel.cli.remote.bundle.UPLOAD_LIMIT", 1000)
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


def test_a_job_that_stopped_between_studies_is_not_fetched_as_done(tmp_path, monkeypatch):
    key = "job-0123456789ab"
    monkeypatch.setenv("RAYSEL_JOBS", str(tmp_path))
    (tmp_path / key / "01-a").mkdir(parents=True)
    (tmp_path / key / "01-a/result.json").write_text("{}")
    here = SimpleNamespace(answer=lambda: on_cluster.fetch(key))
    monkeypatch.setattr(submission, "Errand", lambda *_, **__: here)
    with pytest.raises(OSError, match="did not finish"):
        submission.fetch(SimpleNamespace(jobs=list), f"{key}-1", str(tmp_path / "out"))
    assert (tmp_path / "out/01-a/result.json").exists()
