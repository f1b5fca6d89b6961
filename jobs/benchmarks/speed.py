"""Every speed figure, each beside its fastest peer, as a Markdown table.

pip install ".[benchmark]"
python jobs/benchmarks/speed.py [PART ...] [--sizes small usual] [--table FILE TARGET]
"""

import argparse
import math
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import estimators
import fusion
import outputs
import reading
import searches
import studies
import trials
from common import SHAPES, read, simulated


def parts(tables, folder):
    modest = [table for table in tables if table.X.size < 1_000_000]
    large = [table for table in tables if table.X.size >= 1_000_000]
    usual = [table for table in tables if table.name == "usual"]

    def each(measure, chosen, *arguments):
        return chain.from_iterable(measure(table, *arguments) for table in chosen)

    return {
        "selectors": each(estimators.measure, tables),
        "searches": each(searches.measure, tables),
        "pairs": chain(each(studies.pairs, modest), each(studies.pairs, large, ["local"])),
        "trials": each(trials.measure, modest),
        "options": each(trials.options, usual),
        "process": chain(each(studies.command_line, usual, folder), studies.start_up(folder)),
        "interfaces": each(studies.interfaces, tables, folder),
        "outputs": outputs.measure(folder),
        "growth": chain(studies.growth(), each(studies.memory, large, folder)),
        "reading": reading.measure(folder),
        "fusion": fusion.measure(folder),
    }


def duration(seconds):
    if math.isnan(seconds):
        return ""
    unit, size = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)) if seconds >= pair[1])
    return f"{seconds / size:.3g} {unit}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts([], None)))
    parser.add_argument("--sizes", nargs="*", choices=SHAPES, default=SHAPES)
    parser.add_argument("--table", nargs=2, action="append", default=[], metavar=("FILE", "TARGET"))
    arguments = parser.parse_args()
    tables = [simulated(name, *SHAPES[name]) for name in arguments.sizes]
    tables += [read(*table) for table in arguments.table]
    print("| Task | Table | raysel | Against | Its time | Ratio |\n|---|---|--:|---|--:|--:|")
    with TemporaryDirectory() as folder:
        known = parts(tables, Path(folder))
        for task, size, own, peer, theirs in chain(*(known[p] for p in arguments.parts or known)):
            ratio = "" if math.isnan(theirs) else f"{float(f'{theirs / own:.3g}'):g}x"
            cells = (task, size, duration(own), peer, duration(theirs), ratio)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
