"""The figures to quote: the winner's, less the optimism of having won."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import Interval
from raysel.metrics.optimism import performance_optimism, stability_optimism
from raysel.metrics.stability import standard_error
from raysel.resampling.splits import HEADLINE
from raysel.study.planning.problem import FinalFit
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import ScoredMethod


class Headline(NamedTuple):
    performance: Interval
    optimism: float
    stability: Interval


def headline(
    records: Records, best: ScoredMethod, final: FinalFit | None, least_optimism: float
) -> Headline:
    scored_methods, rule = records.contenders, RULES[records.plan.problem.rule]
    contest, random = (
        records.board.contest(scored_methods),
        records.trials.splitter.random(HEADLINE),
    )
    means = np.array([scored.mean for scored in scored_methods])
    stabilities = np.array([scored.stability.value for scored in scored_methods])

    def by_performance(draws: Floats) -> Ints:
        return rule.choose(contest, draws, np.broadcast_to(stabilities, draws.shape))

    def by_stability(draws: Floats) -> Ints:
        return rule.choose(contest, np.broadcast_to(means, draws.shape), draws)

    influences = np.array([scored.influences for scored in scored_methods])
    optimism = max(performance_optimism(means, influences, by_performance, random), least_optimism)
    errors = np.array([standard_error(scored.stability) for scored in scored_methods])
    steady, inflation = (
        best.stability,
        stability_optimism(stabilities, errors, by_stability, random),
    )
    if not math.isnan(steady.value):
        steady = Interval(*(end - inflation for end in (steady.value, steady.low, steady.high)))
    performance = records.trials.interval(best.values, optimism)
    if final:
        [fitted], _ = records.trials.splitter.outcome.scores(final.decisions[None])
        gain = learning_gain(float(fitted), best.mean, records.trials.averaging.test_ratio)
        grown = records.trials.interval(best.values, optimism - gain)
        performance = replace(performance, high=grown.high)
    return Headline(performance, optimism, steady)


def learning_gain(fitted: float, held_out: float, test_ratio: float) -> float:
    """About how much a model gains by training on all patients, not just a trial's.

    With m training patients, a model's error lies a / m below its limit on them, and as far above
    it on others (Amari and Murata 1993). So the gap between the two gives a. `fitted` is the final
    model's metric on its own rows, and `test_ratio` a trial's test rows over its training rows.
    """
    return max(fitted - held_out, 0) * test_ratio / (2 + test_ratio)
