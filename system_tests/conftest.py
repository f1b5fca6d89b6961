"""Tests that need root: several hosts, Slurm, PostgreSQL and S3. Start them with ./run."""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from raysel.cli import main
from system_tests.hosts import Host, ip
from tests.cluster.numbers import numbers
from tests.tables import frame

JOB = """
tables = "{table}"
target = "outcome"
methods = ["t_score", "tests.cluster.gated.Gated(k=3)"]
n_features = 3
trials = 24
"""
PATIENT_ID = b"secret007"


def pytest_configure(config):
    """Nothing here may reach, or be reached by, anything but the tests' own hosts."""
    if os.geteuid() != 0 or subprocess.check_output(["ip", "route"]) or os.getppid() != 1:
        raise pytest.UsageError("Run these tests as root, with system_tests/run.")
    ip("link add switch up type bridge")


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A folder with job.toml and its table."""
    folder = tmp_path_factory.mktemp("study")
    frame(60, 12).to_csv(folder / "table.csv", index=False)
    (folder / "job.toml").write_text(JOB.format(table="table.csv"))
    return folder


@pytest.fixture(scope="session")
def local_numbers(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GATE", str(folder))
        flags = ["--backend=serial", "--no-tracking", f"--out={folder / 'run'}"]
        assert main(["run", str(study / "job.toml"), *flags]) == 0
    return numbers(folder / "run")


class Gate:
    """Holds a study up in its middle. See tests/cluster/gated.py."""

    def __init__(self, folder):
        self.folder = folder

    def close(self):
        self.forget()
        (self.folder / "closed").touch()

    def open(self):
        (self.folder / "closed").unlink(missing_ok=True)

    def forget(self, notes="*"):
        for note in self.folder.glob(notes):
            note.unlink()

    def hosts(self, note):
        """Those on which a fit was made (`fit`), or is held up (`waiting`)."""
        return {path.name.split("-")[2] for path in self.folder.glob(f"{note}-*")}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return Gate(tmp_path_factory.mktemp("gate"))


@pytest.fixture(scope="module")
def boot(gate, study, tmp_path_factory):
    """Gives a function that boots a host, which lasts for the module."""
    folder = tmp_path_factory.mktemp("hosts")
    environment = {
        "GATE": str(gate.folder),
        "LANG": "C.UTF-8",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "researcher",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_REGION": "us-east-1",
        # Ray would take a minute to give up a node, and the node another to give up its head.
        "RAY_health_check_period_ms": "1000",
        "RAY_health_check_timeout_ms": "4000",
        "RAY_health_check_failure_threshold": "4",
    }
    with ExitStack() as hosts:

        def booted(name, **more):
            host = hosts.enter_context(Host(name, folder, environment | more))
            if name == "laptop":
                shutil.copytree(study, host.home, dirs_exist_ok=True)
            return host

        yield booted


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure shows the end of what the hosts' longer commands printed."""
    report = yield
    if report.failed and "tmp_path_factory" in item.funcargs:
        base = item.funcargs["tmp_path_factory"].getbasetemp()
        for log in sorted([*base.glob("hosts[0-9]*/*.log"), *base.glob("home[0-9]*/*.out")]):
            if log.stat().st_size > 200:
                report.sections.append((log.name, log.read_text(errors="replace")[-2000:]))
    return report
