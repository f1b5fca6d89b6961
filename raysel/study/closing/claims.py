"""The figure to quote, and what the study may claim with it."""

from raysel.study.closing.beyond_covariates import predicts_beyond_covariates
from raysel.study.closing.confirmation import ERROR_RATE
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.correction.permutation import ALL_SHUFFLES, has_few_events
from raysel.study.correction.stage import Correction
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import FinalFit
from raysel.study.result.sections import AddedValue, Claims, Performance, Winner
from raysel.study.result.verdict import Support, Verdict, verdict_of
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import ScoredMethod


def performance_section(plan: Plan, correction: Correction) -> Performance:
    performance, shuffles = correction.headline.performance, correction.shuffles
    if shuffles is None:
        return Performance(performance=performance)
    count = len(shuffles.shuffled)
    is_a_test = plan.settings.permutations or count >= ALL_SHUFFLES
    p = shuffles.p if is_a_test else None
    return Performance(performance=performance, shuffles=count, permutation_p=p)


def claims_section(
    records: Records,
    best: ScoredMethod,
    final: FinalFit,
    correction: Correction,
    winner: Winner,
    gain: AddedValue,
) -> Claims:
    headline, shuffles = correction
    is_refuted = shuffles is not None and shuffles.refutes
    passed = [feature.name for feature in winner.signature if feature.adjusted_p <= ERROR_RATE]
    support = Support(
        beats_chance=headline.performance.low > records.trials.splitter.outcome.chance
        and not is_refuted,
        added_value=gain.added_value,
        any_confirmed=bool(passed),
        beyond_covariates=predicts_beyond_covariates(
            records, best, final.recipe.columns[:MOST_DESCRIBED]
        ),
    )
    verdict = verdict_of(support)
    if verdict is not Verdict.SIGNATURE:
        return Claims(verdict=verdict)
    p = _signal_p(records, best, correction, winner, gain)
    return Claims(verdict=verdict, signal=True, confirmed=passed, signal_p=p)


def _signal_p(
    records: Records, best: ScoredMethod, correction: Correction, winner: Winner, gain: AddedValue
) -> float:
    """Every test that the verdict rests on must pass, so the largest p counts."""
    trials, (headline, shuffles) = records.trials, correction
    p = trials.p_above_chance(best.values, headline.optimism)
    if shuffles is not None and has_few_events(records):
        p = max(p, shuffles.p)
    if records.plan.covariate_names:
        beyond = min(feature.adjusted_p for feature in winner.signature)
        if (added := gain.added_value) and added.value > added.low:
            errors = trials.averaging.quantile * added.value / (added.value - added.low)
            beyond = 2 * min(beyond, trials.averaging.tail(errors))  # either would do
        p = max(p, min(beyond, 1))
    return p
