"""A study from its plan to its result. It does no unit's work itself, and never waits."""

import time
from collections.abc import Mapping
from typing import Any

from raysel.study.closing import added_value, sites, winner
from raysel.study.closing.claims import claims_section, performance_section
from raysel.study.closing.effects import effects_section
from raysel.study.closing.inputs import input_section
from raysel.study.closing.ranks import Ranks
from raysel.study.closing.signature import frozen
from raysel.study.closing.summary import method_tables
from raysel.study.correction.stage import Correction, corrected
from raysel.study.orders import StudyStage, WorkOrder, refit_order, values_of
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import FinalFit, Unit
from raysel.study.result.entries import Record
from raysel.study.result.stored import StoredResult
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import ScoredMethod


def stages_of(plan: Plan) -> StudyStage[StoredResult]:
    started = time.monotonic()
    records = Records(plan, (yield [trials_order(plan)]))
    best, final = yield from _refit_winner(records)
    sections: list[Record] = [input_section(plan, final)]
    ranks = Ranks(plan)
    if best:
        correction = yield from corrected(records, best, final)
        sections.append(performance_section(plan, correction))
    if best and final:
        done = yield [
            *sites.orders(plan, best),
            *added_value.orders(records, best),
            *winner.orders(best),
        ]
        sections += _winners_sections(records, ranks, best, final, correction, values_of(done))
    sections.append(method_tables(records, ranks, best if final else None))
    return StoredResult.of_sections(sections, time.monotonic() - started)


def trials_order(plan: Plan) -> WorkOrder:
    methods, trials = range(len(plan.problem.candidates)), range(len(plan.trials))
    families = [[Unit("trial", 0, trial, method) for method in methods] for trial in trials]
    return WorkOrder("trials", families)


def _refit_winner(records: Records) -> StudyStage[tuple[ScoredMethod | None, FinalFit | None]]:
    """The rule's choice, and its fit to all rows unless the rule excludes even that."""
    rule, chance = RULES[records.plan.problem.rule], records.trials.splitter.outcome.chance
    while records.contenders:
        best = records.board.winner(records.contenders)
        if rule.excludes_below_chance and best.mean < chance:
            return best, None
        refitted = (yield [refit_order(best.refit)])[best.refit]
        if refitted.status == "ok":
            return best, refitted.value
        records.failures[best.method] = refitted
    return None, None


def _winners_sections(
    records: Records,
    ranks: Ranks,
    best: ScoredMethod,
    final: FinalFit,
    correction: Correction,
    values: Mapping[Unit, Any],
) -> list[Record]:
    plan, optimism = records.plan, correction.headline.optimism
    model = frozen(final, best, plan)
    chosen = winner.section(records, ranks, best, final, model, correction.headline, values)
    gain = added_value.section(records, best, optimism, values)
    return [
        chosen,
        gain,
        sites.section(plan, best, optimism, values),
        effects_section(plan, final, model),
        claims_section(records, best, final, correction, chosen, gain),
    ]
