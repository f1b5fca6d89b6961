"""raysel's process pool beside loky's, as joblib ships it: python jobs/benchmarks/pools.py"""

import os
import time
from statistics import median

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from raysel.backends.local import LocalBackend, _close_warm_pools

WORKERS, REPEATS, ROUND_TRIPS, NEIGHBOURS = 2, 5, 1000, 5


def unit(action):
    if action == "die":
        time.sleep(0.05)
        os._exit(1)
    if action == "work":
        time.sleep(0.2)
    return action


def with_raysel(calls):
    """Runs each list of units in turn, and gives how many of the last succeeded."""
    with LocalBackend(WORKERS, []) as backend:
        shared = backend.share(None)
        for units in calls:
            batches = backend.map(lambda _: unit, shared, [[action] for action in units])
            succeeded = sum(outcome.status == "ok" for batch in batches for outcome in batch)
            yield succeeded
    _close_warm_pools()


def with_loky(calls):
    # Its workers import NumPy too, as any study's would.
    with ProcessPoolExecutor(WORKERS, initializer=__import__, initargs=["numpy"]) as pool:
        for units in calls:
            futures = [pool.submit(unit, action) for action in units]
            yield sum(future.exception() is None for future in futures)


def cpu_seconds():
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in [own, *own.children(recursive=True)])


def measure(pool):
    calls = [["work"] * WORKERS, *[["nothing"]] * ROUND_TRIPS, ["die", *["work"] * NEIGHBOURS]]
    start, results = cpu_seconds(), pool(calls)
    next(results)
    started = cpu_seconds()
    for _ in range(ROUND_TRIPS):
        next(results)
    round_trip = (cpu_seconds() - started) / ROUND_TRIPS
    (survivors,) = results
    return started - start, round_trip, survivors


if __name__ == "__main__":
    for name, pool in (("raysel", with_raysel), ("loky", with_loky)):
        runs = [measure(pool) for _ in range(REPEATS)]
        start, round_trip, survivors = map(median, zip(*runs, strict=True))
        print(
            f"{name:7} start {start:.2f} s of CPU, a task {1000 * round_trip:.2f} ms of CPU, "
            f"{survivors} of {NEIGHBOURS} other tasks outlive a worker's death"
        )
