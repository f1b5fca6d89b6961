from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge, MinLen

from raysel.arrays import Floats
from raysel.models.subsets import InnerValidation, Subset, SubsetScorer
from raysel.models.svm import Weights
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, SearchStep, Selection, parameters
from raysel.selectors.methods.wrappers.search import Search, Spread, found, lasso_pool

CLEAR_LEAD = 0.1  # by which one restart must beat the vote to overrule it


class Scored(NamedTuple):
    subset: Subset
    score: float

    def rank(self) -> tuple[float, int, Subset]:
        """Lowest is best: on equal scores, fewer features win."""
        return -self.score, len(self.subset), self.subset


@dataclass
class Reactor:
    """Unites subsets, and remembers what it has scored."""

    scorer: SubsetScorer
    most: int
    unions: int
    exact: dict[Subset, float] = field(default_factory=dict)
    at_most: dict[Subset, float] = field(default_factory=dict)  # given up on the way

    def above(self, bars: dict[Subset, float]) -> dict[Subset, float]:
        """The scores of those subsets that beat their bar."""
        new = [s for s, bar in bars.items() if s not in self.exact and self.at_most.get(s, 2) > bar]
        for subset, score in zip(
            new, self.scorer(new, [bars[s] for s in new]).tolist(), strict=True
        ):
            (self.exact if score > bars[subset] else self.at_most)[subset] = score
        return {s: self.exact[s] for s, bar in bars.items() if self.exact.get(s, -1) > bar}

    def scored(self, subsets: list[Subset]) -> list[Scored]:
        scores = self.above(dict.fromkeys(subsets, -1.0))
        return [Scored(subset, scores[subset]) for subset in subsets]

    def react(self, shard: list[Scored]) -> tuple[Scored, list[int], set[Subset]]:
        """The shard's winner, the features of its improving unions, and the subsets it tried."""
        winner, living = min(shard, key=Scored.rank), shard
        improving: list[int] = []
        tried: set[Subset] = set()
        while len(living) > 1:
            bars: dict[Subset, float] = {}
            for a, b in combinations(living, 2):
                union = tuple(sorted({*a.subset, *b.subset}))
                if len(union) <= self.most:
                    bars[union] = min(max(a.score, b.score), bars.get(union, 2))
            tried.update(bars)
            better = [Scored(*item) for item in self.above(bars).items()]
            improving += [feature for item in better for feature in item.subset]
            living = sorted(better, key=Scored.rank)[: self.unions]
            winner = min([winner, *living], key=Scored.rank)
        return winner, improving, tried


@dataclass
class Restart:
    shard_size: int
    candidates: list[Scored]
    frequency: Counter[int] = field(default_factory=Counter)
    path: list[SearchStep] = field(default_factory=list)

    def shards(self) -> list[list[Scored]]:
        count = -(-len(self.candidates) // self.shard_size)
        return [self.candidates[start::count] for start in range(count)]

    def advance(self, layer: int, winners: list[Scored]) -> None:
        self.path += [SearchStep(f"layer {layer}", *winner) for winner in winners]
        self.candidates = sorted(
            set(winners), key=lambda w: (-sum(self.frequency[f] for f in w.subset), w.rank())
        )

    def add_left_out(self, reactor: Reactor, pool_size: int) -> Scored:
        best = self.candidates[0]
        for feature in sorted(range(pool_size), key=lambda f: -self.frequency[f]):
            if feature not in best.subset and len(best.subset) < reactor.most:
                for item in reactor.above(
                    {tuple(sorted((*best.subset, feature))): best.score}
                ).items():
                    best = Scored(*item)
                    self.path.append(SearchStep("addition", *best))
        return best


@parameters
class FrequencyIterationMethod(Search):
    title = "frequency iteration"
    summary = "SVM search that unites subsets layer by layer"
    citation = (
        "Zeng et al. (2024). A heuristic radiomics feature selection method based on frequency "
        "iteration and multi-supervised training mode. Computers, Materials and Continua. "
        "doi:10.32604/cmc.2024.047989."
    )

    pool: Count = 18
    shard_sizes: Annotated[tuple[Annotated[int, Ge(2)], ...], MinLen(1)] = (6, 4)
    deals: Count = 4
    unions: Count = 6
    validation: InnerValidation = "multi_supervised"
    weights: Weights = (1, 0, 3)

    def select(self, training: TrainingSet) -> Selection:
        Z = training.Z
        pool = lasso_pool(Z, training.outcome, self.pool)
        scoring = self.scoring(self.validation, self.weights)
        scorer = SubsetScorer(Z[:, pool], training.outcome, training.groups, scoring, training.seed)
        reactor = Reactor(scorer, self.size, self.unions)
        restarts = self._deal(reactor, len(pool), np.random.default_rng(training.seed))
        tried = _run_layers(restarts, Spread(training.backend, Reactor.react, reactor))
        winners = [restart.add_left_out(reactor, len(pool)) for restart in restarts]

        elected, merits = _vote(winners, len(pool))
        chosen, best = reactor.scored([elected])[0], min(winners, key=Scored.rank)
        if best.score > chosen.score + CLEAR_LEAD:
            chosen = best
        unlike = [len({*winner.subset} ^ {*chosen.subset}) for winner in winners]
        path = [*restarts[int(np.argmin(unlike))].path, SearchStep("vote", *chosen)]
        evaluations = len(tried.union(reactor.exact, reactor.at_most))
        return found(Z.shape[1], pool, merits, chosen.subset, path, n_evaluations=evaluations)

    def _deal(self, reactor: Reactor, size: int, random: np.random.Generator) -> list[Restart]:
        singles = reactor.scored([(feature,) for feature in range(size)])
        orders = [np.arange(size), *(random.permutation(size) for _ in range(self.deals - 1))]
        restarts = [
            Restart(shard_size, [singles[feature] for feature in order])
            for order in orders
            for shard_size in self.shard_sizes
        ]
        if self.deals > 1 and min(size, self.size) > 1:
            # Two features that predict only together must meet, so one deal seats the best pair.
            parents = combinations(singles, 2)
            pairs = reactor.above({a.subset + b.subset: max(a.score, b.score) for a, b in parents})
            if pairs:
                last, count = restarts[-1].candidates, len(restarts[-1].shards())
                for seat, feature in zip(
                    (0, count), max(pairs, key=pairs.__getitem__), strict=True
                ):
                    place = last.index(singles[feature])
                    last[seat], last[place] = last[place], last[seat]
        return restarts


def _run_layers(restarts: list[Restart], spread: Spread) -> set[Subset]:
    """Take all restarts through their layers together, so that there are many shards to spread."""
    tried: set[Subset] = set()
    layer, running = 1, restarts
    while running:
        shards = [restart.shards() for restart in running]
        results = iter(spread([shard for of_restart in shards for shard in of_restart]))
        for restart, restart_shards in zip(running, shards, strict=True):
            winners = []
            for _ in restart_shards:
                winner, improving, subsets = next(results)
                winners.append(winner)
                restart.frequency.update(improving)
                tried |= subsets
            restart.advance(layer, winners)
        layer, running = layer + 1, [restart for restart in running if len(restart.candidates) > 1]
    return tried


def _vote(winners: list[Scored], pool_size: int) -> tuple[Subset, Floats]:
    """The most voted features, as many as the median winner has, and each feature's share."""
    votes = np.bincount([f for winner in winners for f in winner.subset], minlength=pool_size)
    # Restarts share their inner parts, and so their luck. LASSO's order tempers them.
    lasso_votes = (len(winners) - 1) * 3 / (3 + np.arange(pool_size))
    merits = (votes + lasso_votes) / (2 * len(winners))
    size = sorted(len(winner.subset) for winner in winners)[len(winners) // 2]
    return tuple(sorted(np.argsort(-merits, kind="stable")[:size].tolist())), merits
