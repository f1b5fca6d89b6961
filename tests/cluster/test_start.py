import os
import socket
import subprocess

import pytest
import yaml

from tests.cluster.conftest import PATH, START
from tests.processes import free_ports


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
def test_a_mistake_starts_nothing(words, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = words.format(free=free_ports(1)[0], taken=taken.getsockname()[1]).split()
        environment = os.environ | {"PATH": PATH}
        ended = subprocess.run([START, *words], capture_output=True, text=True, env=environment)
    assert ended.returncode == 2
    assert message in ended.stderr


def test_the_kubernetes_replica_range_has_an_autoscaler_that_may_act():
    spec = yaml.safe_load((START.parent / "kubernetes" / "ray.yaml").read_text())["spec"]
    assert spec["enableInTreeAutoscaling"]
    assert "RAY_AUTH_TOKEN" in [variable["name"] for variable in spec["autoscalerOptions"]["env"]]
    assert spec["headGroupSpec"]["template"]["spec"].get("automountServiceAccountToken", True)
