"""How raysel scales: python jobs/benchmarks/scaling.py [workers|cluster]

workers: one study on one and on two local workers, and on a Ray that has started.
cluster: units that sleep, on four Ray nodes that each claim eight cores of this machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np
import psutil

import raysel
from raysel.backends import open_backend

START = Path(__file__).parents[2] / "cluster" / "start.sh"
NODES, CORES_A_NODE = 4, 8
UNITS_A_FAMILY, UNIT_SECONDS = 26, 0.01
PORT = 26379


def workers(seconds):
    from sklearn.datasets import make_classification

    X, y = make_classification(200, 1000, n_informative=10, random_state=0)

    def timed(trials, backend, count):
        start = time.perf_counter()
        raysel.compare(X, y, trials=trials, backend=backend, workers=count)
        return time.perf_counter() - start

    def once_started(trials, backend, count):
        timed(10, backend, count)
        return timed(trials, backend, count)

    trials = 20
    while (one := once_started(trials, "local", 1)) < seconds:
        trials = int(trials * 1.3 * seconds / one)
    two, on_ray = once_started(trials, "local", 2), once_started(trials, "ray", 2)
    print(f"{trials} trials of {X.shape[0]} x {X.shape[1]}")
    print(f"  local, 1 worker   {one:5.1f} s")
    print(f"  local, 2 workers  {two:5.1f} s  {one / two:.2f}x as fast as one")
    print(f"  Ray, 2 workers    {on_ray:5.1f} s  {on_ray / two - 1:+.0%} against local")


def cluster(seconds):
    cores = NODES * CORES_A_NODE
    with four_nodes() as address, open_backend("ray", address=address) as backend:
        shared = backend.share(np.zeros((200, 1000)))
        started = set()
        while len(started) < cores:  # until every worker has done its imports
            started |= {outcome.value for outcome in sleep(backend, shared, 10 * cores)}
        print(f"{backend.workers} simulated cores on {NODES} nodes, units of {UNIT_SECONDS} s")

        families = int(seconds * cores / UNITS_A_FAMILY / UNIT_SECONDS)
        start, driver_start = time.perf_counter(), time.process_time()
        busy = sum(outcome.seconds for outcome in sleep(backend, shared, families))
        wall = time.perf_counter() - start
        driver = (time.process_time() - driver_start) / wall
        print(f"  workers busy      {busy / wall / cores:.0%}")
        print(f"  driver            {driver:.1%} of a core: full at {cores / driver:.0f} cores")

        for pending in (10**3, 10**6, 10**9):
            arriving = sleep(backend, shared, pending, stop_after=seconds / 10)
            memory = max(psutil.Process().memory_info().rss for _ in islice(arriving, 0, None, 99))
            print(f"  driver's memory   {memory / 2**20:.0f} MiB with {pending:,} trials pending")


def sleep(backend, shared, families, stop_after=np.inf):
    deadline = time.perf_counter() + stop_after
    units = (range(UNITS_A_FAMILY) for _ in range(families))
    in_time = takewhile(lambda _: time.perf_counter() < deadline, units)
    return chain.from_iterable(backend.map(sleeper, shared, in_time, time_limit=1800))


def sleeper(_):
    return lambda _: time.sleep(UNIT_SECONDS) or os.getpid()


@contextmanager
def four_nodes(cores_a_node=CORES_A_NODE):
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    address = f"127.0.0.1:{PORT}"
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        head = ["--dir", folder, "--port", PORT, "--dashboard-port", PORT + 1]
        for role in [[*head, "--mlflow-port", PORT + 2]] + [["worker", address]] * (NODES - 1):
            command = map(str, [START, *role, "--cpus", cores_a_node])
            node = stack.enter_context(subprocess.Popen(list(command), stdout=subprocess.PIPE))
            stack.callback(node.terminate)
            if not any(line.startswith(b"Ready") for line in node.stdout):
                sys.exit("A node did not start.")
        import ray

        stack.callback(ray.shutdown)
        yield address


if __name__ == "__main__":
    parts = {"workers": workers, "cluster": cluster}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, help="both if unset")
    parser.add_argument("--seconds", type=float, default=30, help="the least length of a study")
    arguments = parser.parse_args()
    for part in [arguments.part] if arguments.part else parts:
        parts[part](arguments.seconds)
