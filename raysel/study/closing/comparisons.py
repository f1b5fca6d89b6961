"""The winner against other methods, and against its own other sizes."""

import numpy as np

from raysel.metrics.significance import holm
from raysel.metrics.stability import stability_test
from raysel.study.result.entries import Comparison, Size
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import ScoredMethod

RUNNERS_UP = 3
ALWAYS_COMPARED = {("lasso",), ("lasso_cv",), ("all_features",)}


def comparisons(best: ScoredMethod, records: Records) -> list[Comparison]:
    """With the most accurate others, LASSO and all features, best first. Twins count once."""
    others = [scored for scored in records.rows.values() if scored.candidate.stages]
    others.sort(key=lambda scored: -scored.mean)
    distinct: dict[bytes, ScoredMethod] = {}
    for scored in [best, *others]:
        distinct.setdefault(scored.values.tobytes() + scored.choices, scored)
    runners_up = list(distinct.values())[1 : RUNNERS_UP + 1]
    rivals = [
        scored
        for scored in others
        if scored in runners_up
        or (scored.candidate.parts.stages in ALWAYS_COMPARED and scored is not best)
    ]
    trials = records.trials
    p = holm(np.array([trials.averaging.paired_p(best.values - rival.values) for rival in rivals]))
    stability_p = holm(np.array([stability_test(best.stability, r.stability) for r in rivals]))
    return [
        Comparison(
            method=rival.name,
            difference=trials.difference(best.values - rival.values),
            p=p[number],
            stability_difference=best.stability.value - rival.stability.value,
            stability_p=stability_p[number],
        )
        for number, rival in enumerate(rivals)
    ]


def sizes(best: ScoredMethod, records: Records) -> list[Size]:
    same_method = [
        entry for entry in records.contenders if entry.candidate.family == best.candidate.family
    ]
    return [
        Size(
            n_features=scored.size,
            chosen=scored is best,
            performance=records.trials.interval(scored.values),
            difference=records.trials.difference(scored.values - best.values),
            stability=scored.stability.value,
        )
        for scored in sorted(same_method, key=lambda scored: scored.size)
    ]
