"""MLflow's server in this process, behind a token.

`python -m raysel.tracking.server FOLDER HOST PORT` serves a cluster's head.
"""

import os
import socket
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from raysel.errors import InputError
from raysel.tracking.location import QUIET

os.environ.update(QUIET, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")  # read on import

import uvicorn

from raysel.tracking.login import TokenLogin
from raysel.tracking.store import prepare_store, uri_of

LOOPBACK, USUAL_PORT = "127.0.0.1", 5000
TOKEN_FILE = "mlflow-token"


def application(uri: str, artifacts: Path, token: str) -> TokenLogin:
    """`artifacts` takes the files of clients that upload them through the server."""
    server: Any = import_module("mlflow.server")
    os.environ.update(
        {
            server.BACKEND_STORE_URI_ENV_VAR: uri,
            server.REGISTRY_STORE_URI_ENV_VAR: uri,
            server.ARTIFACT_ROOT_ENV_VAR: "mlflow-artifacts:/",
            server.SERVE_ARTIFACTS_ENV_VAR: "true",
            server.ARTIFACTS_DESTINATION_ENV_VAR: artifacts.absolute().as_uri(),
        }
    )
    server.handlers.initialize_backend_stores(uri, uri, "mlflow-artifacts:/")
    with warnings.catch_warnings(action="ignore"):  # of MLflow's imports, and nothing to act on
        from mlflow.server.fastapi_app import app

    return TokenLogin(app, token)


def listen(host: str, port: int | None) -> socket.socket:
    """On `port`, or else on the first free one from MLflow's usual."""
    for candidate in [port] if port else range(USUAL_PORT, 2**16):
        try:
            return socket.create_server((host, candidate))
        except OSError, OverflowError:
            continue
    raise InputError(f"Port {port} is in use or not allowed. Choose another with --port.")


def serve(app: Any, listener: socket.socket) -> None:
    """Until a signal ends it. No request is logged, since a link holds the token."""
    config = uvicorn.Config(app, log_level="error", access_log=False, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _serve_head(folder: Path, host: str, port: int) -> None:
    uri = uri_of(str(folder / "mlflow.db"))
    prepare_store(uri)
    app = application(uri, folder / "artifacts", (folder / TOKEN_FILE).read_text().strip())
    serve(app, listen(host, port))


if __name__ == "__main__":
    try:
        _serve_head(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    except InputError as error:
        sys.exit(f"Cannot serve {sys.argv[1]}/mlflow.db. {error}")
