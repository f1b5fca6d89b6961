"""The winner against other methods, and against its own other sizes."""

import numpy as np

from raysel.metrics.significance import holm
from raysel.metrics.stability import stability_test
from raysel.study.result.stored import Comparison, Size
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import Track

RUNNERS_UP = 3
ALWAYS_COMPARED = {("lasso",), ("lasso_cv",), ("all_features",)}


def comparisons(best: Track, records: Records) -> list[Comparison]:
    """With the most accurate others, LASSO and all features, best first. Twins count once."""
    others = [track for track in records.rows.values() if track.candidate.stages]
    others.sort(key=lambda track: -track.mean)
    distinct: dict[bytes, Track] = {}
    for track in [best, *others]:
        distinct.setdefault(track.values.tobytes() + track.choices, track)
    runners_up = list(distinct.values())[1 : RUNNERS_UP + 1]
    rivals = [
        track
        for track in others
        if track in runners_up or (track.candidate.methods in ALWAYS_COMPARED and track is not best)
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


def sizes(best: Track, records: Records) -> list[Size]:
    own = [t for t in records.contenders if t.candidate.family == best.candidate.family]
    return [
        Size(
            n_features=track.size,
            chosen=track is best,
            performance=records.trials.interval(track.values),
            difference=records.trials.difference(track.values - best.values),
            stability=track.stability.value,
        )
        for track in sorted(own, key=lambda track: track.size)
    ]
