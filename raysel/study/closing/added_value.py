"""Whether the features add anything to the clinical variables."""

from dataclasses import replace
from typing import Any

import numpy as np

from raysel.arrays import Ints
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.preprocessing.scaling import rows_without_gaps
from raysel.study.closing.signature import frozen
from raysel.study.planning.problem import Unit
from raysel.study.planning.trials import Trials
from raysel.study.scheduler import Runner
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import Track
from raysel.study.trials.worker import Worker


def about_added_value(runner: Runner, records: Records, best: Track, luck: float) -> dict[str, Any]:
    """The winner's `luck` is taken off the added value too."""
    trials, clinical = records.trials, records.best_clinical
    if clinical is None:
        return {}
    units = [Unit("features only", 0, t, best.method, best.choice) for t in range(len(trials))]
    done = runner.succeeded("features only", units)
    features_only = UNDEFINED
    if all(unit in done for unit in units):
        decisions = [done[unit].decisions[0] for unit in units]
        features_only = trials.interval(trials.values(decisions))
    final = Unit("final", method=clinical.method, choice=clinical.choice)
    [[refitted]] = runner.backend.map(Worker, runner.shared, [[final]])
    fitted, rows = refitted.status == "ok", rows_without_gaps(runner.plan.problem.inputs.covariates)
    return {
        "clinical_model": frozen(refitted.value, clinical, runner.plan) if fitted else None,
        "clinical_only": trials.interval(clinical.values),
        "features_only": features_only,
        "clinical_method": clinical.name,
        "added_value": _lead(best, clinical, trials, rows, luck),
    }


def _lead(best: Track, clinical: Track, trials: Trials, rows: Ints, luck: float) -> Interval:
    """On those of the test rows that have every covariate.

    Where an age is missing, any feature that echoes age stands in for it and seems to matter. A
    clinical model that does worse than chance counts as chance.
    """
    splitter, both, alone = trials.splitter, best.values, clinical.values
    if not splitter.outcome.take(rows).can_be_tested(splitter.groups[rows], len(splitter.groups)):
        return UNDEFINED
    if len(rows) < len(splitter.groups):
        kept = [np.isin(tested, rows) for tested in trials.test_rows]
        others = np.setdiff1d(np.arange(len(splitter.groups)), rows)
        trials = Trials(replace(splitter, untested=others), len(trials))
        both, alone = (
            trials.values([own[known] for own, known in zip(track.decisions, kept, strict=True)])
            for track in (best, clinical)
        )
    if trials.averaging.count < 2:
        return UNDEFINED
    shortfall = max(splitter.outcome.chance - float(trials.averaging.mean(alone)), 0)
    return trials.difference(both - alone, luck + shortfall)
