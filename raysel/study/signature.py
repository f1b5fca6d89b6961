"""What a result says about its winner: its features, its model, and its lead over the others."""

from collections.abc import Iterator

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.data.imaging.pairs import split_pair
from raysel.kernels.concordance import auc
from raysel.metrics.auc import paired_p
from raysel.metrics.significance import holm
from raysel.metrics.stability import stability_test
from raysel.selectors.scaling import medians
from raysel.study.model import Model, calibration
from raysel.study.ranks import Ranks
from raysel.study.records import Records, Track
from raysel.study.result import Comparison, RankedPart, SignatureFeature
from raysel.study.work import Final

MOST_DESCRIBED = 50  # features; a longer list is no signature
RUNNERS_UP = 3


def frozen(final: Final, track: Track, records: Records) -> Model:
    data, columns = records.plan.dataset, final.scaling.columns
    names = tuple(data.features[column] for column in columns)
    _, mean, deviation = final.scaling.statistics
    indicators = {name: data.indicators[name] for name in names if name in data.indicators}
    return Model(
        names,
        indicators,
        {column: data.levels[column] for column, _ in indicators.values()},
        data.classes,
        medians(data.X[:, columns]),
        mean,
        deviation,
        final.predictor,
        *calibration(track.decisions, records.labels, len(data.y)),
    )


def described(columns: Ints, track: Track, ranks: Ranks) -> Iterator[SignatureFeature]:
    data = ranks.dataset
    for column in columns[:MOST_DESCRIBED]:
        copies = ranks.near_copies(column)
        known = ~np.isnan(data.X[:, column])
        values, y = data.X[known, column], data.y[known]
        classes = [values[y == label] if label in y else np.full(1, np.nan) for label in (0, 1)]
        yield SignatureFeature(
            name=data.features[column],
            frequency=_frequency(track, np.array([column])),
            near_copies=[data.features[copy] for copy in copies],
            joint_frequency=_frequency(track, np.append(copies, column)),
            auc=auc(values, y),
            cohens_d=_cohens_d(*classes),
            adjusted_p=ranks.adjusted_p[column],
            percentiles=[np.percentile(own, (5, 25, 50, 75, 95)).tolist() for own in classes],
        )


def comparisons(best: Track, ranking: list[Track], test_ratio: float) -> list[Comparison]:
    """The winner against the runners-up and LASSO, with Holm's correction. Twins count once."""
    distinct: dict[bytes, Track] = {}
    for track in [best, *ranking]:
        distinct.setdefault(track.choices, track)
    rivals = list(distinct.values())[1 : RUNNERS_UP + 1]
    lassos = [track for track in ranking if track.name.partition("@")[0] == "lasso"]
    rivals += [track for track in lassos if track is not best and track not in rivals]
    auc_p = holm(np.array([paired_p(best.aucs - rival.aucs, test_ratio) for rival in rivals]))
    stability_p = holm(np.array([stability_test(best.stability, r.stability) for r in rivals]))
    return [
        Comparison(
            method=rival.name,
            auc_difference=(best.aucs - rival.aucs).mean(),
            auc_p=auc_p[number],
            stability_difference=best.stability.value - rival.stability.value,
            stability_p=stability_p[number],
        )
        for number, rival in enumerate(rivals)
    ]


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
    members: dict[str, list[int]] = {}
    for place, column in enumerate(track.columns):
        if pair := split_pair(data.features[column]):
            members.setdefault(pair[side], []).append(place)
    counts = track.chosen.sum(axis=0)
    parts = [
        RankedPart(
            name=name,
            frequency=_frequency(track, track.columns[places]),
            share=counts[places].sum() / counts.sum(),
            best_pair=data.features[track.columns[places][counts[places].argmax()]],
            adjusted_p=ranks.adjusted_p[track.columns[places]].min(),
        )
        for name, places in members.items()
    ]
    return sorted(parts, key=lambda part: (-part.frequency, part.adjusted_p))


def _frequency(track: Track, columns: Ints) -> float:
    return float(track.chosen[:, np.isin(track.columns, columns)].any(axis=1).mean())


def _cohens_d(negatives: Floats, positives: Floats) -> float:
    squares = negatives.var() * len(negatives) + positives.var() * len(positives)
    spread = np.sqrt(squares / max(len(negatives) + len(positives) - 2, 1))
    return float((positives.mean() - negatives.mean()) / spread) if spread else np.nan
