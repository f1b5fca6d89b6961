"""Every method's scores at every size, on the same trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import UNDEFINED, Interval
from raysel.metrics.stability import NEAR_COPY, stability
from raysel.preprocessing.ranks import standardised_ranks
from raysel.preprocessing.scaling import filled
from raysel.study.planning.problem import Candidate, Problem, TrialResult, Unit
from raysel.study.planning.trials import Trials
from raysel.study.trials.rules import LEAD, RULES, Contest, Rule, best_sizes

CHECKED_TRIALS, CHECKED_ROWS = 5, 3000  # for near-copies within a choice
MOST_CHECKED_FEATURES = 50  # of a choice


@dataclass(eq=False)
class ScoredMethod:
    """One method at one size, over all trials."""

    candidate: Candidate
    method: int  # the candidate's place
    choice: int  # the size's place
    results: Sequence[TrialResult]
    values: Floats  # the metric in each trial
    mean: float
    influences: Floats  # of each patient on the mean
    n_features: int  # in the table

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def refit(self) -> Unit:
        return Unit("final", method=self.method, choice=self.choice)

    @property
    def decisions(self) -> list[Floats]:
        return [result.decisions[self.choice] for result in self.results]

    @cached_property
    def size(self) -> float:
        return np.count_nonzero(np.concatenate(self.subsets) >= 0) / len(self.results)

    @property
    def subsets(self) -> list[Ints]:
        return [result.selected[self.choice] for result in self.results]

    @cached_property
    def selections(self) -> tuple[Floats, Ints]:
        return selection_matrix(self.subsets)

    @cached_property
    def stability(self) -> Interval:
        if not self.candidate.selects:
            return UNDEFINED
        # Not `selections`: kept for every scored, they would outweigh all other records.
        return stability(selection_matrix(self.subsets)[0], self.n_features)

    @cached_property
    def choices(self) -> bytes:
        """Equal for twins: methods that chose the same features in every trial."""
        chosen, columns = self.selections
        return columns.tobytes() + np.packbits(chosen > 0).tobytes()


def selection_matrix(selected: Sequence[Ints]) -> tuple[Floats, Ints]:
    """From each trial's padded subset: trials x the columns ever chosen, and those columns."""
    every = np.concatenate(selected) + 1
    ever = np.bincount(every, minlength=1) > 0
    ever[0] = True  # a first column takes the padding
    chosen = np.zeros((len(selected), np.count_nonzero(ever)))
    trials = np.repeat(np.arange(len(selected)), list(map(len, selected)))
    chosen[trials, ever.cumsum()[every] - 1] = 1
    return chosen[:, 1:], np.flatnonzero(ever[1:])


class Scoreboard:
    """`results` holds every trial of each method that finished them all."""

    def __init__(
        self, problem: Problem, trials: Trials, results: Mapping[int, Sequence[TrialResult]]
    ) -> None:
        self.problem, self.trials = problem, trials
        candidates, d = problem.candidates, problem.inputs.X.shape[1]
        places = [(m, c) for m in results for c in range(len(candidates[m].choices))]
        values = np.full((len(places), len(trials)), np.nan)
        bundles = trials.splitter.patients.bundles()
        influences = np.zeros((bundles.max() + 1, len(places)))
        for trial in trials.averaging.scored if places else ():
            decisions = np.concatenate(
                [trials_of_method[trial].decisions for trials_of_method in results.values()]
            )
            values[:, trial], by_row = trials.outcomes[trial].scores(decisions)
            weighted = by_row.T * trials.averaging.weights[trial]
            _add_rows(influences, bundles[trials.test_rows[trial]], weighted)
        means = trials.averaging.mean(values).tolist()
        self.scored_methods = [
            ScoredMethod(
                candidates[m], m, c, results[m], values[at], means[at], influences[:, at], d
            )
            for at, (m, c) in enumerate(places)
        ]

    def winner(
        self, scored_methods: Sequence[ScoredMethod], rule: Rule | None = None
    ) -> ScoredMethod:
        means, stabilities = np.array(
            [(entry.mean, entry.stability.value) for entry in scored_methods]
        ).T[:, None]
        [place] = (rule or RULES[self.problem.rule]).choose(
            self.contest(scored_methods), means, stabilities
        )
        return scored_methods[int(place)]

    def rows(self) -> list[ScoredMethod]:
        """Each method at the size that its row of the summary shows."""
        if not self.scored_methods:
            return []
        contest, means = (
            self.contest(self.scored_methods),
            np.array([[scored.mean for scored in self.scored_methods]]),
        )
        return [self.scored_methods[place] for place in best_sizes(contest, means, contest.row)[0]]

    def contest(self, scored_methods: Sequence[ScoredMethod]) -> Contest:
        covariance = self.trials.averaging.covariance(
            np.array([entry.values for entry in scored_methods])
        )
        variances = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
        families = list(dict.fromkeys(scored.candidate.family for scored in scored_methods))
        return Contest(
            chance=self.trials.splitter.outcome.chance,
            feature_cost=self.trials.splitter.outcome.feature_cost,
            size=np.array([scored.size for scored in scored_methods]),
            row=np.array([scored.method for scored in scored_methods]),
            family=np.array([families.index(scored.candidate.family) for scored in scored_methods]),
            leads=np.array([scored.candidate.parts.stages == (LEAD,) for scored in scored_methods]),
            redundant=np.array([scored in self._redundant for scored in scored_methods]),
            errors=np.sqrt(variances.clip(0)),
        )

    @cached_property
    def _redundant(self) -> set[ScoredMethod]:
        """The scored_methods that take two near-copies together, by the rows that they saw."""
        X, redundant = self.problem.inputs.X, set[ScoredMethod]()
        for trial in range(min(CHECKED_TRIALS, len(self.trials))):
            chosen = [
                scored.results[trial].selected[scored.choice, :MOST_CHECKED_FEATURES]
                for scored in self.scored_methods
            ]
            taken, columns = selection_matrix(chosen)
            rows = self.trials.splitter.trial(trial).train
            rows = rows[:: -(-len(rows) // CHECKED_ROWS)]
            ranks = standardised_ranks(filled(X[np.ix_(rows, columns)]))
            copies = np.triu(np.abs(ranks.T @ ranks) >= NEAR_COPY * len(ranks), 1)
            pairs = np.vecdot(taken @ copies, taken)
            redundant.update(self.scored_methods[place] for place in np.flatnonzero(pairs))
        return redundant


def _add_rows(totals: Floats, places: Ints, values: Floats) -> None:
    order = np.argsort(places, kind="stable")
    starts = np.flatnonzero(np.diff(places[order], prepend=-1))
    totals[places[order][starts]] += np.add.reduceat(values[order], starts)
