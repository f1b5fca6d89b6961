"""How a default study's time and memory grow with its rows.

python jobs/benchmarks/rows.py 10000 100000
"""

import sys
import time
from threading import Event, Thread

import psutil
from common import simulated

import raysel


def watch_memory(peaks, done):
    """All processes together, with shared pages counted once."""
    while not done.wait(0.5):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        try:
            peaks.append(sum(process.memory_full_info().pss for process in family))
        except psutil.NoSuchProcess:
            continue


def main():
    raysel.compare(*simulated("warm-up", 100, 50)[1:], trials=2)
    for rows in map(int, sys.argv[1:]):
        table, peaks, done = simulated("tall", rows, 300), [], Event()
        Thread(target=watch_memory, args=(peaks, done), daemon=True).start()
        start = time.perf_counter()
        result = raysel.compare(table.X, table.y)
        seconds = time.perf_counter() - start
        done.set()
        print(f"{table.size}: {seconds:.1f} s, {max(peaks) / 2**30:.2f} GB, AUC {result.auc}")


if __name__ == "__main__":
    main()
