"""What a result says about its winner's features, and its frozen model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.data.imaging.pairs import split_pair
from raysel.models.frozen import Model
from raysel.models.limits import limits_of
from raysel.preprocessing.clipping import fit_clipping
from raysel.study.closing.description import describe, percentiles
from raysel.study.closing.ranks import Ranks
from raysel.study.planning.plan import Plan
from raysel.study.result.stored import Description, RankedPart, SignatureFeature
from raysel.study.trials.fold import FinalFit
from raysel.study.trials.scoreboard import Track

MOST_DESCRIBED = 50  # features; a longer list is no signature


def frozen(final: FinalFit, track: Track, plan: Plan) -> Model:
    data, outcome, recipe = plan.dataset, plan.problem.splitter.outcome, final.recipe
    features = tuple(data.features[column] for column in recipe.columns)
    covariates = plan.problem.inputs.covariates
    held_out, decisions = outcome.take(np.concatenate(plan.trials.test_rows)), track.decisions
    if outcome.sites.any():  # each trial's features carry other shifts of the scanners
        trials = zip(plan.trials.outcomes, decisions, strict=True)
        decisions = [tested.within_sites(own) for tested, own in trials]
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


def outcome_groups(plan: Plan) -> tuple[Ints, list[str]]:
    """The groups in which features are shown: each row's, and their names."""
    outcome = plan.problem.splitter.outcome.pooled()
    if plan.dataset.classes:
        return outcome.labels, list(plan.dataset.classes)
    residuals = outcome.residuals[:, 0]
    return (residuals > np.median(residuals)).astype(np.int64), list(outcome.halves)


def described(
    columns: Ints, track: Track, ranks: Ranks, p_values: Floats
) -> Iterator[SignatureFeature]:
    data, outcome = ranks.dataset, ranks.plan.problem.splitter.outcome
    group, group_names = outcome_groups(ranks.plan)
    for column in columns[:MOST_DESCRIBED]:
        copies = ranks.near_copies(column)
        known = np.flatnonzero(~np.isnan(data.X[:, column]))
        values, own = data.X[known, column], outcome.take(known)
        effects: dict[str, Any] = {}
        if outcome.width == 1:
            centred = outcome.within_sites(ranks.values[:, column].astype(np.float64))
            effects["correlation"] = _correlation(centred, outcome.residuals[:, 0])
        if len(data.classes) == 2:
            effects["auc"] = own.scores(values[None, :, None])[0][0]
            clipped = values[None].copy()
            fit_clipping(clipped)
            effects["cohens_d"] = _cohens_d(own.within_sites(clipped[0]), own.labels)
        yield SignatureFeature(
            name=data.features[column],
            frequency=_frequency(track, np.array([column])),
            near_copies=[data.features[copy] for copy in copies],
            joint_frequency=_frequency(track, np.append(copies, column)),
            adjusted_p=p_values[np.append(copies, column)].min(),
            percentiles=[
                percentiles(values[group[known] == at], data.groups[known][group[known] == at])
                for at in range(len(group_names))
            ],
            icc=data.icc.get(data.features[column]),
            **effects,
        )


def cohort_description(plan: Plan, columns: Ints) -> Description:
    """The sites, the clinical and adjusting variables, and these features."""
    data, outcome = plan.dataset, plan.problem.splitter.outcome
    sites = {
        f"{data.site_column or 'site'}={name}": (outcome.sites == place).astype(np.float64)
        for place, name in enumerate(plan.site_names if data.sites else ())
    }
    variables = sites | dict(
        zip(plan.covariate_names, plan.problem.inputs.covariates.T, strict=True)
    )
    variables |= {data.features[column]: data.X[:, column] for column in columns[:MOST_DESCRIBED]}
    return describe(outcome, data.groups, data.classes, data.target, variables, {})


def ranked_parts(track: Track, ranks: Ranks, side: int) -> list[RankedPart]:
    """Regions (side 0) or genes (side 1), by their frequency among the chosen region-gene pairs."""
    data: Dataset = ranks.dataset
    names = data.features[:2000]
    pairs = [pair for name in names if (pair := split_pair(name))]
    # Other tables have such names too (TP53|7157), but not as a grid.
    if 2 * len(pairs) < len(names) or all(
        len({*own}) == len(own) for own in zip(*pairs, strict=True)
    ):
        return []
    chosen, columns = track.selections
    members: dict[str, list[int]] = {}
    for place, column in enumerate(columns):
        if pair := split_pair(data.features[column]):
            members.setdefault(pair[side], []).append(place)
    counts = chosen.sum(axis=0)
    parts = [
        RankedPart(
            name=name,
            frequency=_frequency(track, columns[places]),
            share=counts[places].sum() / counts.sum(),
            best_pair=data.features[columns[places][counts[places].argmax()]],
            adjusted_p=ranks.adjusted_p[columns[places]].min(),
        )
        for name, places in members.items()
    ]
    return sorted(parts, key=lambda part: (-part.frequency, part.adjusted_p))


def _frequency(track: Track, columns: Ints) -> float:
    chosen, ever = track.selections
    return float(chosen[:, np.isin(ever, columns)].any(axis=1).mean())


def _correlation(first: Floats, second: Floats) -> float:
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-300))


def _cohens_d(values: Floats, y: Ints) -> float:
    negatives, positives = values[y == 0], values[y == 1]
    if not (len(negatives) and len(positives)):
        return np.nan
    squares = negatives.var() * len(negatives) + positives.var() * len(positives)
    spread = np.sqrt(squares / max(len(y) - 2, 1))
    return float((positives.mean() - negatives.mean()) / spread) if spread else np.nan
