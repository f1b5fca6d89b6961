"""The figures to quote: the winner's, less the luck of having won."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import Interval
from raysel.metrics.optimism import performance_luck, stability_luck
from raysel.metrics.stability import standard_error
from raysel.resampling.splits import HEADLINE
from raysel.study.trials.fold import FinalFit
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import Track


class Headline(NamedTuple):
    performance: Interval
    luck: float
    stability: Interval


def headline(records: Records, best: Track, final: FinalFit | None, least_luck: float) -> Headline:
    tracks, rule = records.contenders, RULES[records.plan.problem.rule]
    field, random = records.board.field(tracks), records.trials.splitter.random(HEADLINE)
    means = np.array([track.mean for track in tracks])
    stabilities = np.array([track.stability.value for track in tracks])

    def by_performance(draws: Floats) -> Ints:
        return rule.choose(field, draws, np.broadcast_to(stabilities, draws.shape))

    def by_stability(draws: Floats) -> Ints:
        return rule.choose(field, np.broadcast_to(means, draws.shape), draws)

    influences = np.array([track.influences for track in tracks])
    luck = max(performance_luck(means, influences, by_performance, random), least_luck)
    errors = np.array([standard_error(track.stability) for track in tracks])
    steady, inflation = best.stability, stability_luck(stabilities, errors, by_stability, random)
    if not math.isnan(steady.value):
        steady = Interval(*(end - inflation for end in (steady.value, steady.low, steady.high)))
    performance = records.trials.interval(best.values, luck)
    if final:
        grown = records.trials.interval(best.values, luck - _learning_gain(records, best, final))
        performance = replace(performance, high=grown.high)
    return Headline(performance, luck, steady)


def _learning_gain(records: Records, best: Track, final: FinalFit) -> float:
    """About how much the frozen model gains by training on all patients, not just a trial's.

    With m training patients, a model's error lies a / m below its limit on them, and as far above
    it on others (Amari and Murata 1993). So the gap between the two gives a.
    """
    [fitted], _ = records.trials.splitter.outcome.scores(final.decisions[None])
    ratio = records.trials.averaging.test_ratio
    return max(float(fitted) - best.mean, 0) * ratio / (2 + ratio)
