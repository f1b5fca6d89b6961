"""Jobs of many studies: python jobs/benchmarks/many_studies.py PART [TABLE ...]

tables: the command on each TABLE, whose outcome is `Target`, with one worker and with two.
screen: the command on one TABLE, for the outcomes that --target names.
discoveries: 1,000 simulated outcomes, a tenth of them real.
cluster: 200 studies whose work is sleep, on four Ray nodes that each claim 16 cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
import scaling

import raysel
from raysel.backends import open_backend
from raysel.jobs.listener import Listener
from raysel.jobs.run import JobRun
from raysel.jobs.survey import Survey
from raysel.study.planning.jobs import load_job
from raysel.tracking.tracker import BOOT

OUTCOMES, REAL = 1000, 100
STUDIES, CORES_A_NODE = 200, 16
TRIALS_SECONDS, CLOSING_SECONDS = 6.0, 4.0  # of a simulated study


def watched(words, folder, cores):
    """A command's seconds, the CPU seconds by kind of process, and the driver's memory in time."""
    start, seen, memory = time.perf_counter(), {}, []
    command = [sys.executable, "-m", "raysel", *words, f"--workers={cores}"]
    pinned = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
    driver = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, preexec_fn=pinned)
    while driver.poll() is None:
        try:
            for process in [driver, *driver.children(recursive=True)]:
                is_tracker = BOOT in process.cmdline()
                kind = "driver" if process is driver else "tracker" if is_tracker else "workers"
                if process.cmdline():  # which one that has ended lacks
                    seen[process.pid] = kind, sum(process.cpu_times()[:2])
            memory.append(driver.memory_info().rss / 2**20)
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.25)
    cpu = Counter()
    for kind, seconds in seen.values():
        cpu[kind] += seconds
    seconds = time.perf_counter() - start
    shares = (f"{kind} {used:.1f} s ({used / cpu.total():.1%})" for kind, used in cpu.items())
    print(f"{cores} cores: {seconds:.1f} s. CPU: {', '.join(shares)}", flush=True)
    return seconds, memory


def tables(arguments):
    job = f'each = {json.dumps(arguments.tables)}\ntarget = "Target"'
    seconds = []
    for cores in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "job.toml").write_text(job)
            seconds.append(watched(["run", "job.toml"], folder, cores)[0])
    print(f"Two cores are {seconds[0] / seconds[1]:.2f} times as fast as one")


def screen(arguments):
    folder = tempfile.mkdtemp()
    words = ["compare", *arguments.tables, f"--target={arguments.target}", "--out=screen"]
    memory = watched(words, folder, 2)[1]
    print("The driver's MiB, by fifths:", [round(max(part)) for part in np.array_split(memory, 5)])
    studies = pd.read_csv(Path(folder, "screen", "studies.csv"))
    print(studies.value_counts(["verdict_alone", "verdict"], dropna=False))
    print(f"The run is in {folder}")


def discoveries(_):
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 10)).repeat(5, axis=1) + random.normal(size=(100, 50))
    y = random.normal(size=(100, OUTCOMES))
    for place, effect in enumerate(np.linspace(0.2, 0.8, REAL)):
        y[:, place] += effect * X[:, random.choice(50, 3, replace=False)].sum(axis=1)
    y[:, 1::3] = np.exp(y[:, 1::3] / y[:, 1::3].std(axis=0))
    y[:, 2::3] = y[:, 2::3] > np.quantile(y[:, 2::3], 0.75, axis=0)
    y[random.random(y.shape) < 0.1] = np.nan
    outcomes = pd.DataFrame(y).add_prefix("y")
    studies = raysel.compare(np.exp(X / 3), outcomes, methods="lasso,f_score", trials=30).summary
    is_real = studies["study"].isin(outcomes.columns[:REAL])
    print(f"{(studies['verdict'] == 'failed').sum()} studies failed")
    for column in ("verdict_alone", "verdict"):
        found = studies[column] == "signature"
        print(f"{column}: {found.sum()} discoveries, {(found & ~is_real).sum()} of them false")


def cluster(_):
    """The driver does all its usual work, on copies of one real study's files."""
    from raysel.jobs import work

    with tempfile.TemporaryDirectory() as folder:
        names = ", ".join(f'{{name = "s{number}"}}' for number in range(STUDIES))
        path = Path(folder, "job.toml")
        path.write_text(f'tables = "example:breast_cancer"\nstudies = [{names}]')
        with open_backend("serial") as here:
            survey = Survey(load_job(path, {}), None, here, Listener())
            wishes = JobRun(survey, here, Listener(), None, False)._wishes("s0")
        finished = work.finish(*survey.entries[0], b"", wishes._replace(files=True))

        with (
            scaling.four_nodes(CORES_A_NODE) as address,
            open_backend("ray", address=address) as backend,
        ):
            shared, started = backend.share(finished), set()
            survey.shared = lambda _: shared
            while len(started) < backend.workers:  # until every worker has done its imports
                units = ([SimpleNamespace(function="start")] for _ in range(256))
                arrived = backend.map(sleeper, shared, units, None)
                started |= {result.value for batch in arrived for result in batch}
            job = JobRun(survey, backend, Listener(), None, False)
            with (
                patch("raysel.jobs.tasks.run_calls", sleeper),
                patch.object(job, "_write_overview"),
            ):
                start, cpu = time.perf_counter(), time.process_time()
                job.run(Path(folder, "run"))
            wall, cpu = time.perf_counter() - start, time.process_time() - cpu
            busy = STUDIES * (TRIALS_SECONDS + CLOSING_SECONDS) / wall / backend.workers
            print(f"{backend.workers} workers: {busy:.0%} busy for {wall:.1f} s")
            print(f"The driver used {cpu / wall:.0%} of a core")


def sleeper(finished):
    def run(call):
        if call.function == "start":
            return time.sleep(0.5) or os.getpid()
        _, outline, trials, _ = call.arguments
        if call.function == "run_trials":
            return time.sleep(TRIALS_SECONDS * len(trials) / outline.trials) or b"piece\n"
        time.sleep(CLOSING_SECONDS + (0 if trials else TRIALS_SECONDS))
        return finished._replace(digest=finished.digest._replace(name=outline.name))

    return run


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, screen, discoveries, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("tables", nargs="*", type=os.path.abspath, metavar="TABLE")
    parser.add_argument("--target", default="drug_*")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
