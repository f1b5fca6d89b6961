"""One head, with its MLflow server, and one worker, as cluster/start.sh starts them."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen

import pytest

from tests.processes import background, family, free_ports, is_running, wait_until

ROOT = Path(__file__).parents[2]
START = ROOT / "cluster" / "start.sh"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@dataclass
class RunningCluster:
    address: str
    mlflow: str
    head: Popen
    worker: Popen
    folder: Path
    gate: Path


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "gate").mkdir()
    port, dashboard, mlflow = free_ports(3)
    environment = {
        "PATH": PATH,
        "PYTHONPATH": str(ROOT),
        "GATE": str(folder / "gate"),
        # A lost node is then noticed in seconds.
        "RAY_health_check_period_ms": "500",
        "RAY_health_check_initial_delay_ms": "0",
    }
    ports = ["--port", port, "--dashboard-port", dashboard, "--mlflow-port", mlflow]
    head_command = [START, "--cpus", 1, "--dir", folder / "state", *ports]
    worker_command = [START, "worker", f"127.0.0.1:{port}", "--cpus", 1]
    with background(head_command, folder / "head.log", environment) as head:
        wait_until(lambda: "Ready" in head.log.read_text(), head)
        with background(worker_command, folder / "worker.log", environment) as worker:
            wait_until(lambda: "Ready" in worker.log.read_text(), worker)
            urls = (f"http://127.0.0.1:{number}" for number in (dashboard, mlflow))
            yield RunningCluster(*urls, head, worker, folder, folder / "gate")
        started = family(head)
        head.terminate()
        assert head.wait() == 0
        wait_until(lambda: not any(map(is_running, started)))
