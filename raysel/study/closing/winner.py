"""The winning method: its features, its stability, and how it stands to the others."""

import math
from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from raysel.metrics.stability import stability
from raysel.models.frozen import Model
from raysel.study.closing.comparisons import comparisons, sizes
from raysel.study.closing.confirmation import feature_p_values
from raysel.study.closing.ranks import Ranks
from raysel.study.closing.signature import described, ranked_members
from raysel.study.correction.headline import Headline
from raysel.study.orders import WorkOrder, singly
from raysel.study.planning.problem import FinalFit, Unit
from raysel.study.result.entries import PathStep
from raysel.study.result.fingerprints import Fingerprints
from raysel.study.result.sections import Winner
from raysel.study.trials.records import Records
from raysel.study.trials.rules import RULES
from raysel.study.trials.scoreboard import ScoredMethod, selection_matrix

SHUFFLES, TRIALS_A_SHUFFLE = 5, 6


def orders(best: ScoredMethod) -> list[WorkOrder]:
    return [singly("shuffled labels", chain.from_iterable(_shuffled_units(best)))]


def section(
    records: Records,
    ranks: Ranks,
    best: ScoredMethod,
    final: FinalFit,
    model: Model,
    headline: Headline,
    values: Mapping[Unit, Any],
) -> Winner:
    plan, columns = records.plan, final.recipe.columns
    data, outcome = plan.dataset, plan.problem.splitter.outcome
    papers = records.board.winner(records.contenders, RULES["product"])
    return Winner(
        best=best.name,
        paper_pick=papers.name if papers.mean >= outcome.chance else None,
        features=list(model.features),
        model=model,
        fingerprints=Fingerprints.of(data.X[:, columns], data.groups),
        stability=headline.stability,
        shuffled_stability=_shuffled_stability(best, values),
        signature=list(described(columns, best, ranks, feature_p_values(plan.problem))),
        signature_groups=outcome.display_groups(data.classes)[1],
        sizes=sizes(best, records),
        comparisons=comparisons(best, records),
        regions=ranked_members(best, ranks, 0),
        genes=ranked_members(best, ranks, 1),
        path=[
            PathStep(
                stage=step.stage,
                features=[data.features[column] for column in step.columns],
                inner_score=step.score,
            )
            for step in final.path
        ],
    )


def _shuffled_units(best: ScoredMethod) -> list[list[Unit]]:
    """Trials within one shuffle overlap as the real ones do, which is what looks like stability."""
    if math.isnan(best.stability.value):
        return []
    trials = len(best.results)
    shuffles = min(SHUFFLES, math.ceil(trials / TRIALS_A_SHUFFLE))
    return [
        [
            Unit("trial", shuffle, trial, best.method, best.choice)
            for trial in range(min(trials, TRIALS_A_SHUFFLE))
        ]
        for shuffle in range(1, shuffles + 1)
    ]


def _shuffled_stability(best: ScoredMethod, values: Mapping[Unit, Any]) -> float:
    stabilities = []
    for units in _shuffled_units(best):
        if all(unit in values for unit in units):
            chosen, _ = selection_matrix([values[unit].selected[0] for unit in units])
            stabilities.append(stability(chosen, best.n_features).value)
    known = [value for value in stabilities if not math.isnan(value)]
    return float(np.mean(known)) if known else math.nan
