"""Units that misbehave on request, importable by workers."""

import ctypes
import errno
import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Table:
    X: np.ndarray
    strided: np.ndarray
    name: str = "table"


def table():
    X = np.random.default_rng(0).normal(size=(300, 400))
    return Table(X, X[:, ::2])


def obey(shared):
    """A unit is a number to double, or (what to do, a file in which to note each try)."""

    def run(unit):
        if not isinstance(unit, tuple):
            return 2 * unit
        action, tries = unit
        with open(tries, "a") as file:
            print(os.getpid(), file=file)
        if action == "crash" or (action == "crash once" and len(tried(tries)) == 1):
            os._exit(1)
        if action == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if action == "allocate":
            np.ones(2**58)
        if action == "fill the disk":
            raise RuntimeError("a library's own words") from OSError(errno.ENOSPC, "No space left")
        if action == "hang":
            ctypes.PyDLL(None).sleep(3600)  # native code that keeps the GIL
        if action == "nap":
            time.sleep(3600)
        if action == "dawdle":
            time.sleep(0.05)
        if action == "raise":
            raise ValueError("first line\nsecond line")
        if action == "exit":
            sys.exit(3)
        return action

    return run


def tried(tries):
    """The process of each try."""
    return [int(pid) for pid in Path(tries).read_text().split()] if Path(tries).exists() else []


def outcomes(backend, families, prepare=obey, shared=None, time_limit=None):
    """By unit. No unit may come twice or be left out."""
    arrived = backend.map(prepare, backend.share(shared), families, time_limit)
    flat = [outcome for batch in arrived for outcome in batch]
    by_unit = {outcome.unit: outcome for outcome in flat}
    assert len(flat) == len(by_unit)
    assert by_unit.keys() == {unit for family in families for unit in family}
    return by_unit


def in_worker(backend, function, shared=None):
    outcome = outcomes(backend, [[0]], lambda value: lambda _: function(value), shared)[0]
    assert outcome.status == "ok", outcome.value
    return outcome.value
