"""A head without CPUs, two workers and a submitter. Every job ends with a local run's numbers."""

import base64
import io
import json
import zipfile
from glob import glob
from types import SimpleNamespace

import pytest

from raysel.storage.folder import JOURNAL
from system_tests.conftest import JOB, PATIENT_ID
from system_tests.hosts import DISK, ROOT, files_with, finished, wait_for_line
from tests.cluster.numbers import numbers
from tests.processes import kill, wait_until

START = ROOT / "cluster" / "start.sh"
WORKERS = {"worker1", "worker2"}


class Cluster:
    def __init__(self, boot):
        self.head, self.laptop = boot("head"), boot("laptop")
        self.workers = {name: boot(name) for name in WORKERS}
        self.scripts = {}
        self.start_head()

    def start_head(self):
        flags = ["--ip", self.head.address, "--cpus", 0, "--expose"]
        self.scripts["head"] = self.head.start(START, "head", *flags)
        wait_for_line(self.scripts["head"], "Ready")

    def start_workers(self, *names):
        for name in set(names) - self.scripts.keys():
            self.scripts[name] = self.workers[name].start(START, "worker", "head:6379", "--cpus", 1)
        for name in names:
            wait_for_line(self.scripts[name], "Ready")

    def submit(self, out, *flags, job="job.toml"):
        address = "--address=http://head:8265"
        return self.laptop.start("raysel", "submit", job, address, f"--out={out}", *flags)

    def numbers(self, out):
        return numbers(self.laptop.home / out)


@pytest.fixture(scope="module")
def cluster(boot):
    return Cluster(boot)


def test_workers_that_join_late_are_awaited_aloud_and_used(cluster, gate, local_numbers):
    gate.close()
    job = cluster.submit("late")
    wait_for_line(job, "Waiting for a worker to join")
    cluster.start_workers("worker1")
    wait_until(lambda: gate.hosts("waiting") == {"worker1"}, job)
    cluster.start_workers("worker2")
    wait_until(lambda: gate.hosts("waiting") == WORKERS, job)
    wait_for_line(job, "CPUs in the cluster: 2")
    assert files_with(cluster.head.temporary, PATIENT_ID)
    for worker in cluster.workers.values():
        assert not files_with(worker.disk, PATIENT_ID)

    gate.open()
    assert "Tracking failed" not in finished(job)
    assert cluster.numbers("late") == local_numbers
    assert list(cluster.head.home.glob("raysel-cluster/artifacts/**/summary.csv"))

    # The head's logs hold no copy of the results, as they are or as an encoded archive.
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("any", "")
    summary = (cluster.laptop.home / "late" / "summary.csv").read_bytes()
    for copy in (summary, base64.b64encode(archive.getvalue()[:9])):
        assert not files_with(cluster.head.temporary, copy)


def test_a_worker_that_is_cut_off_is_not_waited_for_and_comes_back(cluster, gate, local_numbers):
    cluster.start_workers(*WORKERS)
    gate.close()
    job = cluster.submit("cut", "--fresh", "--no-tracking")
    wait_until(lambda: gate.hosts("waiting") == WORKERS, job)
    with cluster.workers["worker2"].cut_off():
        wait_for_line(job, "CPUs in the cluster: 1")
        gate.open()
        job.wait(100)  # it needs seconds; Ray alone would hold it up for longer than this
    finished(job)
    assert cluster.numbers("cut") == local_numbers
    wait_for_line(cluster.scripts["worker2"], "Ready", times=2)

    gate.close()
    job = cluster.submit("back", "--fresh", "--no-tracking")
    wait_until(lambda: gate.hosts("waiting") == WORKERS, job)
    gate.open()
    finished(job)
    assert cluster.numbers("back") == local_numbers


def test_a_killed_job_of_several_studies_goes_on(cluster, gate, local_numbers):
    cluster.start_workers(*WORKERS)
    studies = 'studies = [{name = "a"}, {name = "b"}]'
    (cluster.laptop.home / "two.toml").write_text(JOB.format(table="table.csv") + studies)
    gate.close()
    job = cluster.submit("two", "--no-tracking", job="two.toml")
    wait_until(lambda: gate.hosts("waiting") == WORKERS, job)
    kill(cluster.head.processes("raysel.cli.on_head"))
    finished(job, status=1)
    gate.open()
    finished(cluster.submit("two", "--no-tracking", job="two.toml"))
    assert cluster.numbers("two/01-a") == cluster.numbers("two/02-b") == local_numbers


@pytest.fixture
def storage(boot, study):
    """A host with an S3 server that holds the table, and an MLflow server on PostgreSQL."""
    host = boot("storage")
    (host.home / "cohorts").mkdir()
    (host.home / "cohorts" / "table.csv").write_bytes((study / "table.csv").read_bytes())
    keys = "{AWS_ACCESS_KEY_ID},{AWS_SECRET_ACCESS_KEY}".format(**host.environment)
    s3 = host.start("rclone", "serve", "s3", ".", "--addr=:9000", f"--auth-key={keys}")

    programs, data = max(glob("/usr/lib/postgresql/*/bin")), DISK / "postgres"
    as_postgres = ["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"]
    host.run("chmod", "755", DISK, DISK / host.name)
    host.run("install", "-d", "-o", "postgres", data)
    host.run(*as_postgres, f"{programs}/initdb", "--no-sync", "--encoding=UTF8", data)
    database = host.start(*as_postgres, f"{programs}/postgres", "-D", data, "-F", "-k", data)
    wait_for_line(database, "ready to accept connections")

    store = "--backend-store-uri=postgresql+psycopg2://postgres@127.0.0.1/postgres"
    flags = ["--host=0.0.0.0", "--workers=1", "--allowed-hosts=*", "--artifacts-destination=files"]
    light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    mlflow = host.start("mlflow", "server", store, *flags, **light)
    wait_until(lambda: host.listens(5000), mlflow, pause=0.5)
    wait_until(lambda: host.listens(9000), s3, pause=0.5)

    def query(sql):
        psql = [f"{programs}/psql", "--host=127.0.0.1", "--username=postgres", "-At"]
        return host.run(*psql, "-c", sql).splitlines()

    return SimpleNamespace(home=host.home, address=host.address, query=query)


def test_a_table_from_s3_is_tracked_to_postgresql(cluster, gate, storage, local_numbers):
    cluster.start_workers(*WORKERS)
    gate.open()
    server = f"endpoint_override={storage.address}:9000&scheme=http&region=us-east-1"
    job = JOB.format(table=f"s3://cohorts/table.csv?{server}") + f"name = {json.dumps('n' * 300)}"
    (cluster.laptop.home / "s3.toml").write_text(job)
    printed = finished(cluster.submit("s3", "--tracking-uri=http://storage:5000", job="s3.toml"))
    assert "Tracking failed" not in printed
    assert cluster.numbers("s3") == local_numbers
    assert storage.query("SELECT status FROM runs") == ["FINISHED"] * 3
    assert "n" * 250 in storage.query("SELECT name FROM runs")
    (tracked,) = storage.home.glob("files/**/summary.csv")
    assert tracked.read_bytes() == (cluster.laptop.home / "s3" / "summary.csv").read_bytes()
    assert list(storage.home.glob("files/**/MLmodel"))


def test_a_job_goes_on_straight_after_its_head_restarts(cluster, gate, local_numbers):
    cluster.start_workers(*WORKERS)
    gate.close()
    job = cluster.submit("restarted", "--fresh", "--no-tracking")
    wait_until(lambda: gate.hosts("waiting") == WORKERS, job)
    jobs = cluster.head.home / "raysel-cluster" / "jobs"
    wait_until(lambda: any(path.stat().st_size for path in jobs.glob(f"*/{JOURNAL}")), job)
    assert cluster.head.processes("raysel.cli.on_head")

    # Ray leaves ending the driver to a shell loop, which a crash can take along or mislead.
    kill(cluster.head.processes("while kill -s 0"))
    kill(cluster.head.processes("gcs_server") + cluster.head.processes("raylet/raylet"))
    finished(cluster.scripts["head"], status=1)
    finished(job, status=None)
    assert job.returncode != 0
    cluster.start_head()
    assert not cluster.head.processes("raysel.cli.on_head")
    gate.open()
    assert "Resuming" in finished(cluster.submit("restarted", "--no-tracking"))
    assert cluster.numbers("restarted") == local_numbers
