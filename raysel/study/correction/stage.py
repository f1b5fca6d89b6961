"""The winner's headline, with the shuffles that were asked for or that few events call for."""

from typing import NamedTuple

from raysel.study.correction.headline import Headline, headline
from raysel.study.correction.permutation import (
    ALL_SHUFFLES,
    FIRST_SHUFFLES,
    Shuffles,
    has_few_events,
    shuffled,
)
from raysel.study.orders import StudyStage
from raysel.study.planning.problem import FinalFit
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import ScoredMethod


class Correction(NamedTuple):
    headline: Headline
    shuffles: Shuffles | None


def corrected(
    records: Records, best: ScoredMethod, final: FinalFit | None
) -> StudyStage[Correction]:
    count, chance = records.plan.settings.permutations, records.trials.splitter.outcome.chance
    if not has_few_events(records):
        asked_for = (yield from shuffled(records, count)) if count else None
        return Correction(headline(records, best, final, 0), asked_for)
    shuffles = yield from shuffled(records, max(count, FIRST_SHUFFLES))
    found = headline(records, best, final, shuffles.optimism(best.mean, chance))
    if found.performance.low > chance and count < ALL_SHUFFLES:
        shuffles = yield from shuffled(records, ALL_SHUFFLES, shuffles)
        found = headline(records, best, final, shuffles.optimism(best.mean, chance))
    return Correction(found, shuffles)
