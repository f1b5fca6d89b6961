"""Keeps every test, and every process that it starts, away from the network and the user's Ray."""

import os
import secrets
import shutil
import signal
import sys
import tempfile

import pytest

from tests.processes import background, free_ports, is_up, wait_until

QUIET = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_AUTH_MODE": "token",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "no_proxy": "127.0.0.1,localhost",
}
USERS_OWN = ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS", "RAY_AUTH_TOKEN_PATH", "MLFLOW_TRACKING_URI")


def pytest_configure(config):
    """After this, `backend="ray"` is safe in any test."""
    # Short, because Ray puts sockets there.
    folder = tempfile.mkdtemp(prefix="ray", dir="/tmp" if os.name == "posix" else None)
    os.environ.update(QUIET, RAY_AUTH_TOKEN=secrets.token_hex(16), RAY_TMPDIR=folder)
    for name in USERS_OWN:
        os.environ.pop(name, None)
    # Started with `&`, we and our children would ignore the Ctrl-C that tests send.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def clean_up():
        if ray := sys.modules.get("ray"):
            ray.shutdown()
        shutil.rmtree(folder, ignore_errors=True)

    config.add_cleanup(clean_up)


def pytest_collection_modifyitems(items):
    for item in items:
        parameters = getattr(item, "callspec", None) and item.callspec.params.values()
        if any(isinstance(value, str) and value == "ray" for value in parameters or ()):
            item.add_marker(pytest.mark.ray)
        if item.get_closest_marker("ray"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def mlflow_server(tmp_path_factory):
    """The URL of a real MLflow server, which stores artifacts itself."""
    folder = tmp_path_factory.mktemp("mlflow")
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1]
    command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
    command += ["--artifacts-destination", folder / "artifacts"]
    light = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with background(command, folder / "server.log", light) as server:
        wait_until(lambda: is_up(f"{url}/health"), server)
        yield url
