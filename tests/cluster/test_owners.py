import shutil
import sys

import pytest

from raysel.backends.ray_internals import JOB_CONFIG
from tests.processes import background, family, is_running, kill, wait_until

DRIVER = """
import time
from raysel.cli.interrupts import exit_now
from raysel.remote.owners import when_cluster_ends

when_cluster_ends(lambda: exit_now("the cluster has stopped"))
print("watching", flush=True)
time.sleep(600)  # as in a call to a Ray that does not answer
"""


@pytest.mark.skipif(sys.platform != "linux", reason="a link gives a process its name only there")
@pytest.mark.parametrize("lost", ["raylet", "gcs_server"])
def test_a_jobs_driver_ends_with_either_of_its_heads_servers(lost, tmp_path, pytestconfig):
    for name in ("raylet", "gcs_server"):
        (tmp_path / name).symlink_to(shutil.which("bash"))
    head = """./gcs_server -c 'sleep 600; :' & ./raylet -c '"$0" -c "$1"; :' "$0" "$1" & wait"""
    environment = {JOB_CONFIG: "{}", "PYTHONPATH": str(pytestconfig.rootpath)}
    command = ["bash", "-c", head, sys.executable, DRIVER]
    with background(command, tmp_path / "log", environment) as process:
        wait_until(lambda: "watching" in process.log.read_text(), process)
        started = {member.name(): member for member in family(process)}
        try:
            (driver,) = started["raylet"].children()
            started[lost].kill()
            wait_until(lambda: not is_running(driver))
        finally:
            kill(started.values())
    assert "the cluster has stopped" in process.log.read_text()
