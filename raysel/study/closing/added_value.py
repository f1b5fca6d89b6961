"""Whether the features add anything to the clinical variables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from raysel.arrays import Ints
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.preprocessing.scaling import rows_without_gaps
from raysel.study.closing.signature import frozen
from raysel.study.orders import WorkOrder, refit_order, singly
from raysel.study.planning.problem import Unit
from raysel.study.planning.trials import Trials
from raysel.study.result.sections import AddedValue
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import ScoredMethod


def orders(records: Records, best: ScoredMethod) -> list[WorkOrder]:
    if (clinical := records.best_clinical) is None:
        return []
    return [singly("features only", _features_only_units(best)), refit_order(clinical.refit)]


def section(
    records: Records, best: ScoredMethod, optimism: float, values: Mapping[Unit, Any]
) -> AddedValue:
    """The winner's `optimism` is taken off the added value too."""
    plan, trials, clinical = records.plan, records.trials, records.best_clinical
    if clinical is None:
        return AddedValue()
    units, features_only = _features_only_units(best), UNDEFINED
    if all(unit in values for unit in units):
        decisions = [values[unit].decisions[0] for unit in units]
        features_only = trials.interval(trials.values(decisions))
    refitted, rows = values.get(clinical.refit), rows_without_gaps(plan.problem.inputs.covariates)
    return AddedValue(
        clinical_model=frozen(refitted, clinical, plan) if refitted else None,
        clinical_only=trials.interval(clinical.values),
        features_only=features_only,
        clinical_method=clinical.name,
        added_value=_lead(best, clinical, trials, rows, optimism),
    )


def _features_only_units(best: ScoredMethod) -> list[Unit]:
    trials = range(len(best.results))
    return [Unit("features only", 0, trial, best.method, best.choice) for trial in trials]


def _lead(
    best: ScoredMethod, clinical: ScoredMethod, trials: Trials, rows: Ints, optimism: float
) -> Interval:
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
            trials.values(
                [
                    row_decisions[known]
                    for row_decisions, known in zip(scored.decisions, kept, strict=True)
                ]
            )
            for scored in (best, clinical)
        )
    if trials.averaging.count < 2:
        return UNDEFINED
    shortfall = max(splitter.outcome.chance - float(trials.averaging.mean(alone)), 0)
    return trials.difference(both - alone, optimism + shortfall)
