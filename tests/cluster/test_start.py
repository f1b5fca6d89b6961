import subprocess

import psutil
import pytest

from tests.cluster.conftest import START
from tests.processes import family, free_ports


def test_a_private_cluster_listens_on_loopback_only(cluster):
    started = {process.pid for process in family(cluster.head)}
    listening = {
        connection.laddr.ip.removeprefix("::ffff:")
        for connection in psutil.net_connections()
        if connection.pid in started and connection.status == psutil.CONN_LISTEN
    }
    assert listening - {"::1"} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--expose", "needs --ip"),
        ("--cpus", "needs a value"),
        ("--cpus many", "are numbers"),
        ("haed", "unknown argument"),
        ("worker 127.0.0.1:{free}", "no head answers"),
        ("--port {taken}", "is in use"),
    ],
)
def test_a_mistake_starts_nothing(cluster, words, message):
    words = words.format(free=free_ports(1)[0], taken=cluster.address.rpartition(":")[2])
    ended = subprocess.run(
        [START, *words.split()], capture_output=True, text=True, env=cluster.environment
    )
    assert ended.returncode == 2
    assert message in ended.stderr
