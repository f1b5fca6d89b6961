"""Which Ray to use: the user's, the job's, the one at an address, or a private one."""

import logging
import os
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

from raysel.backends import ray_internals
from raysel.backends.machine import code_edited_since, usable_cores
from raysel.backends.ray_agents import end_with_driver
from raysel.backends.threads import ONE_THREAD
from raysel.errors import InputError

# Read on import. Under `uv run`, Ray would otherwise upload the user's whole folder.
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")

import ray

PRIVATE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # binds to loopback, on Linux too
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray gives up after half a minute, which a busy machine or a network disk can take.
    "RAY_agent_register_timeout_ms": "300000",
    "RAY_raylet_start_wait_time_s": "300",
    **ONE_THREAD,
}
CONNECT_SECONDS = 5


@dataclass
class Connection:
    """A connection that raysel made. It stays open for the next study."""

    wanted: str | int  # an address, or the cores of a private Ray
    node: str
    started: float
    users: WeakSet[Any] = field(default_factory=WeakSet)


_connection: Connection | None = None


def connect(user: object, workers: int | None, address: str | None) -> None:
    global _connection
    if not address and ray_internals.in_job():
        address = os.environ.get("RAY_ADDRESS")
    wanted = address or workers or usable_cores()
    if ray.is_initialized():
        if not _connection or _connection.node != own_node():
            return  # the user's own
        if not _connection.users and (
            _connection.wanted != wanted or code_edited_since(_connection.started)
        ):
            ray.shutdown()
        elif address and address != _connection.wanted:
            raise InputError(f"Cannot use {address} while a study runs on another Ray cluster.")
    if not ray.is_initialized():
        started = time.time()
        if isinstance(wanted, str):
            _join(wanted)
        else:
            _start_in_lasting_thread(wanted)
        _connection = Connection(wanted, own_node(), started)
    if _connection:
        _connection.users.add(user)


def joins_cluster(address: str | None) -> bool:
    """Whether `connect` would use a Ray that is not raysel's private one."""
    users_own = ray.is_initialized() and (not _connection or _connection.node != own_node())
    return bool(address or users_own or ray_internals.in_job())


def release(user: object) -> None:
    if _connection:
        _connection.users.discard(user)


def own_node() -> str:
    return ray.get_runtime_context().get_node_id()


def _join(address: str) -> None:
    if "://" in address:
        raise InputError(
            f"Cannot join {address}. On a node of the cluster, give its head as HOST:6379, or"
            " auto. From elsewhere, use raysel submit --address http://HOST:8265."
        )
    try:
        url = urlsplit(f"//{address}")
        if address != "auto":  # Ray itself would keep trying for minutes
            if not url.hostname or not url.port:
                raise ValueError("the address must be HOST:PORT or auto")
            socket.create_connection((url.hostname, url.port), CONNECT_SECONDS).close()
        here = url.hostname in {"localhost", "127.0.0.1"}
        with ray_internals.on_loopback() if here else nullcontext():
            ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ray.exceptions.AuthenticationError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"Cannot join the Ray cluster at {address}: {reason}") from None


def _start_in_lasting_thread(cores: int) -> None:
    """Linux ends Ray's processes with the thread that started them."""
    if threading.current_thread() is threading.main_thread():
        _start(cores)
        return
    started: Future[None] = Future()

    def start_and_stay() -> None:
        try:
            _start(cores)
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(None)
            threading.Event().wait()

    threading.Thread(target=start_and_stay, name="raysel ray", daemon=True).start()
    started.result()


def _start(cores: int) -> None:
    """A Ray on loopback that contacts nothing outside."""
    before = {name: os.environ.get(name) for name in PRIVATE}
    os.environ.update(PRIVATE)
    try:
        with ray_internals.on_loopback(), ray_internals.without_api_server():
            ray.init(
                "local",
                num_cpus=cores,
                num_gpus=0,
                include_dashboard=False,
                logging_level=logging.ERROR,
            )
        end_with_driver(ray_internals.raylet_pid())
    except OSError:
        raise
    except Exception as error:  # Ray raises a bare Exception for a slow start
        ray.shutdown()
        reason = " ".join(str(error).split())[:300]
        raise OSError(f"Ray did not start: {reason} Try again, or use --backend local.") from None
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
