"""A light MLflow server on this machine alone."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

import psutil

from raysel.errors import InputError
from raysel.tracking.location import QUIET, without_password

HOST, USUAL_PORT = "127.0.0.1", 5000


@contextmanager
def serving(uri: str, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """The server's address once it answers, and its process."""
    if port and _listening(port):
        raise InputError(f"Port {port} is in use. Choose another with --port.")
    port = port or next(p for p in range(USUAL_PORT, 2**16) if not _listening(p))
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    settings = {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, where others could read a password
        "MLFLOW_WORKERS": "1",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    with TemporaryFile() as log:
        server = subprocess.Popen(
            command, env=os.environ | QUIET | settings, stdout=log, stderr=log
        )
        try:
            while not _serves(server.pid, port):
                if server.poll() is not None:
                    log.seek(0)
                    said = without_password(log.read()[-500:].decode(errors="replace"))
                    raise OSError(f"The MLflow server stopped: {said}")
                time.sleep(0.1)
            yield f"http://{HOST}:{port}", server
        finally:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(server.pid).children(recursive=True):
                    child.terminate()
            server.terminate()
            server.wait()


def _serves(pid: int, port: int) -> bool:
    """Another server, started at the same moment, may be the one that got the port."""
    with suppress(psutil.NoSuchProcess):
        server = psutil.Process(pid)
        return _listening(port) and any(
            connection.status == psutil.CONN_LISTEN
            for process in (server, *server.children(recursive=True))
            for connection in process.net_connections()
        )
    return False


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
