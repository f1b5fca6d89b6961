"""Starting, awaiting and ending the processes that tests need."""

import os
import random
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import psutil

PATIENCE = 180  # seconds: only so that a broken test ends


def free_ports(count):
    """Above Ray's workers and below what the system hands out, so they stay free for a while."""
    ports = []
    for port in random.SystemRandom().sample(range(20_000, 32_000), 200):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise AssertionError("No free ports.")


def is_up(url):
    with suppress(OSError), urllib.request.urlopen(url, timeout=5):
        return True
    return False


def wait_until(condition, process=None, pause=0.05):
    """The condition's first true value. Fails early if the background `process` ends."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline or (process and process.poll() is not None):
            raise AssertionError(process.log.read_text() if process else "It never came about.")
        time.sleep(pause)
    return value


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def family(process):
    """A process and all that it started."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        return [parent, *parent.children(recursive=True)]
    return []


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@contextmanager
def background(command, log, environment=None):
    """Runs in the log's folder, and is asked to stop, then made to, when the block ends."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=log.parent,
            env=os.environ | (environment or {}),
            start_new_session=True,
        )
    process.log = log
    try:
        yield process
    finally:
        if process.poll() is None:
            started = family(process)
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(15)
            kill(started)
            process.wait()
