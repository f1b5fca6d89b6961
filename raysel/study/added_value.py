"""Whether the features add anything to the clinical variables."""

from typing import Any

from raysel.metrics.interval import UNDEFINED
from raysel.study.candidates import CLINICAL_ONLY
from raysel.study.problem import Unit
from raysel.study.records import Records
from raysel.study.runner import Runner
from raysel.study.scoreboard import Track
from raysel.study.signature import frozen
from raysel.study.work import Worker


def about_added_value(runner: Runner, records: Records, best: Track, luck: float) -> dict[str, Any]:
    """The winner's `luck` is taken off its lead too: the clinical model had no choice to make."""
    clinical = next((t for t in records.rows.values() if t.name == CLINICAL_ONLY), None)
    if clinical is None:
        return {}
    trials = records.trials
    units = [Unit("features only", 0, t, best.method, best.choice) for t in range(len(trials))]
    done = runner.run("features only", [[unit] for unit in units])
    features_only = UNDEFINED
    if all(unit in done and done[unit].status == "ok" for unit in units):
        decisions = [done[unit].value.decisions[0] for unit in units]
        features_only = trials.interval(trials.values(decisions))
    final = Unit("final", method=clinical.method, choice=clinical.choice)
    [[refitted]] = runner.backend.map(Worker, runner.shared, [[final]])
    fitted = refitted.status == "ok"
    return {
        "clinical_model": frozen(refitted.value, clinical, runner.plan) if fitted else None,
        "clinical_only": trials.interval(clinical.values),
        "features_only": features_only,
        "added_value": trials.difference(best.values - clinical.values, luck),
    }
