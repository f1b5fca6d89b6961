"""Is the headline honest? Default studies on shuffled real tables, and on a known signal.

python jobs/benchmarks/calibration.py FOLDER --target Target
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import read

import raysel
from raysel.kernels.concordance import auc
from raysel.metrics.auc import delong


def shuffled(table, seed):
    result = raysel.compare(table.X, np.random.default_rng(seed).permutation(table.y), seed=seed)
    top = result.row() if result.best else result.summary.sort_values("auc").iloc[-1]
    return {
        "headline AUC": result.auc.value,
        "signal": result.signal,
        "winner's AUC, uncorrected": top["auc"],
        "its interval is above 0.5": top["auc_low"] > 0.5,
        "highest AUC of any method": result.summary["auc"].max(),
    }


def cohort(random, rows, strength, offset):
    """Twenty blocks of ten correlated features. Four blocks drive the outcome."""
    hidden = random.normal(size=(rows, 20))
    X = 0.7**0.5 * hidden.repeat(10, axis=1) + 0.3**0.5 * random.normal(size=(rows, 200))
    risk = strength * hidden[:, :4] @ [1, 0.8, 0.6, 0.4] + offset
    return X, (risk + random.logistic(size=rows) > 0).astype(np.int64)


def known_signal(seed):
    random = np.random.default_rng(seed)
    rows, *world = (random.choice(c) for c in ([60, 100, 200, 300], [0.4, 0.8, 1.5, 3], [0, -1]))
    X, y = cohort(random, rows, *world)
    result = raysel.compare(X, y, seed=seed)
    if result.model is None:
        return {}
    columns = [int(name[1:]) for name in result.features]
    fresh, outcome = cohort(random, 10_000, *world)
    truth, top = auc(result.model.decide(fresh[:, columns]), outcome), result.row()
    own = result.trials[result.trials["method"] == result.best].explode(
        ["test_rows", "test_scores"]
    )
    held_out = own.groupby("test_rows")["test_scores"].mean().to_numpy(float)
    plain = delong(held_out, y, np.arange(rows))
    return {
        "headline minus truth": result.auc.value - truth,
        "interval covers": result.auc.low <= truth <= result.auc.high,
        "interval width": result.auc.high - result.auc.low,
        "uncorrected minus truth": top["auc"] - truth,
        "uncorrected interval covers": top["auc_low"] <= truth <= top["auc_high"],
        "uncorrected interval width": top["auc_high"] - top["auc_low"],
        "DeLong covers": plain.low <= truth <= plain.high,
        "DeLong width": plain.high - plain.low,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="Target")
    parser.add_argument("--runs", type=int, default=200)
    arguments = parser.parse_args()
    tables = [read(path, arguments.target) for path in sorted(arguments.folder.iterdir())]
    for title, run in (
        ("Shuffled labels", lambda seed: shuffled(tables[seed % len(tables)], seed)),
        ("Known signal", known_signal),
    ):
        rows = pd.DataFrame(filter(None, map(run, range(arguments.runs)))).astype(float)
        print(f"\n{title}, {len(rows)} studies\n{rows.agg(['mean', 'sem']).T.round(3)}", flush=True)


if __name__ == "__main__":
    main()
