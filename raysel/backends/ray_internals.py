"""All that raysel needs of Ray beyond its public API. Check each before allowing a newer Ray.

As a program, this is Ray's command line for a cluster whose nodes are all on loopback.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

import psutil

JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
PACKAGE_PREFIX = "_ray_pkg_"  # Ray counts references only to uploads that are named so


def in_job() -> bool:
    return JOB_CONFIG in os.environ


def keep_upload_from_workers() -> None:
    """A job's tasks inherit its working folder, which Ray would copy to every node's disk."""
    config = json.loads(os.environ[JOB_CONFIG])
    code = {key: value for key, value in config["runtime_env"].items() if key == "py_modules"}
    os.environ[JOB_CONFIG] = json.dumps(config | {"runtime_env": code})


def job_owners() -> list[psutil.Process]:
    """The processes that a job cannot do without: from its shell up to the raylet, and the GCS."""
    owners = []
    with suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            owners.append(ancestor)
            if ancestor.name() == "raylet":
                siblings = ancestor.parent().children()
                return owners + [process for process in siblings if process.name() == "gcs_server"]
    return []


def job_log_folder() -> str:
    """The folder that the dashboard serves files from. A job's output goes to a file in it."""
    for file in psutil.Process().open_files():
        if file.fd == 1:
            return str(os.path.dirname(file.path))
    raise _unsupported("a log file for each job")


def session_folder() -> str:
    """This node's, which goes with the cluster. Older versions have no public call for it."""
    import ray

    context = ray.get_runtime_context()
    if hasattr(context, "get_temp_dir"):
        return os.path.join(context.get_temp_dir(), context.get_session_name())
    return str(_resolved("ray._private.worker:global_worker.node").get_session_dir_path())


def raylet_pid() -> int:
    """Of the Ray that this process started."""
    processes = _resolved("ray._private.worker:global_worker.node.all_processes")
    try:
        return int(processes["raylet"][0].process.pid)
    except LookupError, AttributeError:
        raise _unsupported("the raylet among its node's processes") from None


@contextmanager
def on_loopback() -> Iterator[None]:
    """Ray otherwise swaps 127.0.0.1 for this machine's network address."""
    with _replaced("ray._private.ray_constants:ENABLE_RAY_CLUSTER", False):
        yield


@contextmanager
def without_api_server() -> Iterator[None]:
    """Even without a dashboard and usage reports, that process asks cloud metadata hosts."""
    with _replaced("ray._private.node:Node.start_api_server", lambda *_, **__: None):
        yield


def command_line_on_loopback() -> None:
    """`ray start` takes "loopback" to mean "one node only", though its nodes work well there."""
    _resolved("ray.scripts.scripts:ray_constants.ENABLE_RAY_CLUSTER")
    constants = vars(_resolved("ray.scripts.scripts:ray_constants")) | {"ENABLE_RAY_CLUSTER": True}
    with _replaced("ray.scripts.scripts:ray_constants", SimpleNamespace(**constants)):
        _resolved("ray.scripts.scripts:main")()


@contextmanager
def _replaced(name: str, value: Any) -> Iterator[None]:
    original = _resolved(name)
    module, _, path = name.partition(":")
    parents, _, attribute = path.rpartition(".")
    holder = _resolved(f"{module}:{parents}")
    setattr(holder, attribute, value)
    try:
        yield
    finally:
        setattr(holder, attribute, original)


def _resolved(name: str) -> Any:
    try:
        return resolve_name(name)
    except ImportError, AttributeError:
        raise _unsupported(name) from None


def _unsupported(missing: str) -> OSError:
    return OSError(
        f"raysel does not work with Ray {version('ray')}, which lacks {missing}. Install raysel"
        " again, which brings a Ray that it was tested with."
    )


if __name__ == "__main__":
    command_line_on_loopback()
