"""Whole studies: through raysel.compare, and as a process from the command line."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import careful_loop
import numpy as np
import pandas as pd
import psutil
from common import seconds, simulated

import raysel
from raysel.backends.threads import one_thread

TRIALS, CORES = 100, os.cpu_count()
RAYSEL = [sys.executable, "-m", "raysel"]


def pairs(table, backends=("serial", "local", "ray")):
    """The loop's time is scaled up from fewer trials: it has no fixed cost once it is warm."""
    X, y = table.X, table.y
    large = X.size > 1_000_000
    trials = 2 * CORES if large else TRIALS
    for backend in backends:
        jobs = 1 if backend == "serial" else CORES
        tried = jobs if large else 6 * jobs
        if backend != "ray":
            with one_thread():
                loop = seconds(lambda j=jobs, t=tried: careful_loop.study(X, y, t, j), 2)
            loop *= trials / tried
        settings = {
            "methods": "grid",
            "keep": 50,
            "n_features": 10,
            "classifier": "ridge",
            "backend": backend,
        }
        raysel.compare(X[:60, :60], y[:60], trials=4, **settings)  # starts the back end
        own = seconds(lambda s=settings: raysel.compare(X, y, trials=trials, **s), 2)
        yield f"24 pairs, {trials} trials, {backend}", table.size, own, "careful loop", loop


def process(command, folder, **environment):
    """Seconds, and the peak memory of the whole process tree in GB, sharing counted once."""
    start, peak = time.perf_counter(), 0
    running = psutil.Popen(
        [str(word) for word in command],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while "WATCH" in environment and running.poll() is None:
        with suppress(psutil.Error):
            family = [running, *running.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.05)
    if running.wait():
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak / 1e9


def command_line(table, folder):
    path, numbers = table.write(folder / "table.csv"), count()

    def compare(*flags, where=folder):
        command = [*RAYSEL, "compare", path, "--target", "outcome", "--out", f"run{next(numbers)}"]
        return process([*command, *flags], where)[0]

    def in_a_new_project():
        with TemporaryDirectory() as new:
            return compare(where=new)

    loop = process([sys.executable, Path(careful_loop.__file__), path, TRIALS], folder)[0]
    compare()
    for task, work in (
        ("", compare),
        (", creating the MLflow store", in_a_new_project),
        (" --no-tracking", lambda: compare("--no-tracking")),
        (" --backend serial", lambda: compare("--backend", "serial")),
        (" --backend ray", lambda: compare("--backend", "ray")),
    ):
        own = float(np.median([work() for _ in range(3)]))
        yield f"raysel compare{task}", table.size, own, "careful loop, joblib", loop


def interfaces(table, folder):
    """The default study through each way in. The back ends have started, but not the command."""
    trials = TRIALS if table.X.size < 10_000_000 else TRIALS // 10
    task, path = f"the default study, {trials} trials", table.write(folder / "study.parquet")

    def timed(X, backend):
        study = partial(raysel.compare, trials=trials, backend=backend)
        return seconds(
            partial(study, X, table.y), 2, partial(study, table.X[:60, :60], table.y[:60])
        )

    serial = "serial", timed(table.X, "serial")
    for backend in ("local", "ray"):
        yield f"{task}, {backend}", table.size, timed(table.X, backend), *serial
    frame = pd.DataFrame(table.X).add_prefix("f")
    yield f"{task}, local, a DataFrame", table.size, timed(frame, "local"), *serial
    command = [*RAYSEL, "compare", path, "--target", "outcome", "--trials", trials, "--out"]
    own = min(process([*command, f"{table.name} {number}"], folder)[0] for number in range(2))
    yield f"{task}, raysel compare", table.size, own, *serial


def start_up(folder):
    pandas = seconds(lambda: process([sys.executable, "-c", "import pandas"], folder))
    yield (
        "raysel --help",
        "",
        seconds(lambda: process([*RAYSEL, "--help"], folder)),
        "import pandas",
        pandas,
    )
    demo, cache = [*RAYSEL, "demo", "--no-tracking", "--out"], str(folder / "compiled")
    cold, warm = (process([*demo, name], folder, NUMBA_CACHE_DIR=cache)[0] for name in "ab")
    yield "first raysel demo", "", cold, "the second", warm


def growth():
    def study(columns, trials):
        table = simulated("", 250, columns)
        return seconds(lambda: raysel.compare(table.X, table.y, trials=trials))

    base = study(1000, 40)
    yield "ten times the columns", "250 x 10,000", study(10_000, 40), "250 x 1,000", base
    yield "ten times the trials", "400 trials", study(1000, 400), "40 trials", base


def memory(table, folder):
    path = table.write(folder / "table.parquet")
    command = [*RAYSEL, "compare", path, "--target", "outcome", "--trials", 4, "--out", table.name]
    taken, peak = process(command, folder, WATCH="1")
    yield f"raysel compare --trials 4: peak {peak:.2f} GB", table.size, taken, "", np.nan
