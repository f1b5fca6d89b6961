"""Whether the features add anything to the clinical variables."""

from typing import Any

import numpy as np

from raysel.arrays import Ints
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.study.problem import Unit
from raysel.study.records import Records
from raysel.study.runner import Runner
from raysel.study.scoreboard import Track, Trials
from raysel.study.signature import frozen
from raysel.study.work import Worker


def about_added_value(runner: Runner, records: Records, best: Track, luck: float) -> dict[str, Any]:
    """Against the best clinical model, if each classifier has one. The winner's `luck` goes too."""
    alone = [track for track in records.rows.values() if not track.candidate.stages]
    if not alone:
        return {}
    trials, clinical = records.trials, max(alone, key=lambda track: track.mean)
    units = [Unit("features only", 0, t, best.method, best.choice) for t in range(len(trials))]
    done = runner.succeeded("features only", units)
    features_only = UNDEFINED
    if all(unit in done for unit in units):
        decisions = [done[unit].decisions[0] for unit in units]
        features_only = trials.interval(trials.values(decisions))
    final = Unit("final", method=clinical.method, choice=clinical.choice)
    [[refitted]] = runner.backend.map(Worker, runner.shared, [[final]])
    fitted, rows = refitted.status == "ok", runner.plan.problem.complete_rows()
    return {
        "clinical_model": frozen(refitted.value, clinical, runner.plan) if fitted else None,
        "clinical_only": trials.interval(clinical.values),
        "features_only": features_only,
        "clinical_method": clinical.name,
        "added_value": _lead(best, clinical, trials, rows, luck),
        "complete_rows": len(rows),
    }


def _lead(best: Track, clinical: Track, trials: Trials, rows: Ints, luck: float) -> Interval:
    """On these of the test rows."""
    differences = best.values - clinical.values
    for trial in trials.averaging.scored if len(rows) < len(trials.splitter.groups) else ():
        known = np.flatnonzero(np.isin(trials.test_rows[trial], rows))
        both = np.array(
            [own.results[trial].decisions[own.choice, known] for own in (best, clinical)]
        )
        values = trials.outcomes[trial].take(known).scores(both)[0] if len(known) > 1 else [0, 0]
        differences[trial] = np.nan_to_num(values[0] - values[1])
    return trials.difference(differences, luck)
