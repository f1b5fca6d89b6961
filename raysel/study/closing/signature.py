"""What a result says about its winner's features, and its frozen model."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.data.imaging.pairs import split_pair
from raysel.models.frozen import Model
from raysel.models.limits import limits_of
from raysel.preprocessing.clipping import fit_clipping
from raysel.study.closing.description import percentiles
from raysel.study.closing.ranks import Ranks
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import FinalFit
from raysel.study.result.entries import RankedMember, SignatureFeature
from raysel.study.trials.scoreboard import ScoredMethod

MOST_DESCRIBED = 50  # features; a longer list is no signature


def frozen(final: FinalFit, scored: ScoredMethod, plan: Plan) -> Model:
    data, outcome, recipe = plan.dataset, plan.problem.splitter.outcome, final.recipe
    features = tuple(data.features[column] for column in recipe.columns)
    covariates = plan.problem.inputs.covariates
    held_out, decisions = outcome.take(np.concatenate(plan.trials.test_rows)), scored.decisions
    if outcome.sites.any():  # each trial's features carry other shifts of the scanners
        trials = zip(plan.trials.outcomes, decisions, strict=True)
        decisions = [tested.within_sites(trial_decisions) for tested, trial_decisions in trials]
    return Model(
        outcome=outcome.kind,
        target=data.target,
        classes=data.classes,
        features=features,
        covariates=plan.covariate_names,
        encoding=data.encoding.restricted((*features, *plan.covariate_names, data.target)),
        limits=dict(zip(plan.covariate_names, map(limits_of, covariates.T), strict=True)),
        site_column=data.site_column,
        sites=plan.site_names if data.sites else (),
        recipe=replace(recipe, columns=np.arange(len(features))),
        predictor=final.predictor,
        link=outcome.fit_link(final.decisions, held_out, np.concatenate(decisions)),
    )


def described(
    columns: Ints, scored: ScoredMethod, ranks: Ranks, p_values: Floats
) -> Iterator[SignatureFeature]:
    data, outcome = ranks.dataset, ranks.plan.problem.splitter.outcome
    group, group_names = outcome.display_groups(data.classes)
    for column in columns[:MOST_DESCRIBED]:
        copies = ranks.near_copies(column)
        known = np.flatnonzero(~np.isnan(data.X[:, column]))
        values, correlation = data.X[known, column], math.nan
        if outcome.width == 1:
            centred = outcome.within_sites(ranks.values[:, column].astype(np.float64))
            correlation = _correlation(centred, outcome.residuals[:, 0])
        clipped = values[None].copy()
        fit_clipping(clipped)
        auc, cohens_d = outcome.take(known).separation(values, clipped[0])
        yield SignatureFeature(
            name=data.features[column],
            frequency=_frequency(scored, np.array([column])),
            near_copies=[data.features[copy] for copy in copies],
            joint_frequency=_frequency(scored, np.append(copies, column)),
            adjusted_p=p_values[np.append(copies, column)].min(),
            percentiles=[
                percentiles(values[group[known] == at], data.groups[known][group[known] == at])
                for at in range(len(group_names))
            ],
            icc=data.icc.get(data.features[column]),
            correlation=correlation,
            auc=auc,
            cohens_d=cohens_d,
        )


def ranked_members(scored: ScoredMethod, ranks: Ranks, side: int) -> list[RankedMember]:
    """Regions (side 0) or genes (side 1), by their frequency among the chosen region-gene pairs."""
    data: Dataset = ranks.dataset
    names = data.features[:2000]
    pairs = [pair for name in names if (pair := split_pair(name))]
    # Other tables have such names too (TP53|7157), but not as a grid.
    if 2 * len(pairs) < len(names) or all(
        len({*names_of_side}) == len(names_of_side) for names_of_side in zip(*pairs, strict=True)
    ):
        return []
    chosen, columns = scored.selections
    members: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        if pair := split_pair(data.features[column]):
            members.setdefault(pair[side], []).append(place)
    counts = chosen.sum(axis=0)
    ranked = [
        RankedMember(
            name=name,
            frequency=_frequency(scored, columns[places]),
            share=counts[places].sum() / counts.sum(),
            best_pair=data.features[columns[places][counts[places].argmax()]],
            adjusted_p=ranks.adjusted_p[columns[places]].min(),
        )
        for name, places in members.items()
    ]
    return sorted(ranked, key=lambda member: (-member.frequency, member.adjusted_p))


def _frequency(scored: ScoredMethod, columns: Ints) -> float:
    chosen, ever = scored.selections
    return float(chosen[:, np.isin(ever, columns)].any(axis=1).mean())


def _correlation(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))
