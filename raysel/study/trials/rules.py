"""Who wins. A rule chooses in many draws at once, so that its own optimism can be measured."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from raysel.arrays import Flags, Floats, Ints

LEAD = "stable_signature"

# Performance is weighed as a share of the way from chance to perfect: 0.02 is 0.01 of AUC.
# One lucky feature flatters the smallest sizes most, so they start behind, by this over the size.
SMALL_SIZE_DOUBT = 0.2
NEAR_COPY_COST = 0.06
AS_GOOD = 0.02
CLEAR_Z = 2.0


class Contest(NamedTuple):
    """What is known of the contenders, each a method at one size, whatever the draw."""

    chance: float
    feature_cost: float
    size: Floats
    row: Ints  # equal for the sizes that share a row of the summary
    family: Ints  # equal for all sizes of a method
    leads: Flags  # the method that is left only on evidence
    redundant: Flags  # it takes near-copies together
    errors: Floats  # the standard error of each paired difference

    def merits(self, performance: Floats) -> Floats:
        gains = (performance - self.chance) / (1 - self.chance)
        return np.asarray(gains - self.feature_cost * self.size - NEAR_COPY_COST * self.redundant)


def best_sizes(contest: Contest, performance: Floats, groups: Ints) -> Ints:
    """Draws x groups: the contender of each group whose size is worth it."""
    merits = contest.merits(performance)
    doubted = merits - SMALL_SIZE_DOUBT / np.maximum(contest.size, 1)
    chosen = []
    for group in np.unique(groups):
        sizes_of_group = np.flatnonzero(groups == group)
        likely = sizes_of_group[doubted[:, sizes_of_group].argmax(axis=1)][:, None]
        # A smaller size is believed after all if it is ahead by a standard error.
        leads = performance[:, sizes_of_group] - np.take_along_axis(performance, likely, axis=1)
        proven = (contest.size[sizes_of_group] < contest.size[likely]) & (
            leads >= contest.errors[likely, sizes_of_group] - 1e-9
        )
        chosen.append(
            sizes_of_group[
                np.where(
                    proven | (sizes_of_group == likely), merits[:, sizes_of_group], -np.inf
                ).argmax(axis=1)
            ]
        )
    return np.column_stack(chosen)


class Rule(ABC):
    title: ClassVar[str]
    excludes_below_chance: ClassVar[bool]  # even the best method

    @abstractmethod
    def choose(self, contest: Contest, performance: Floats, stability: Floats) -> Ints:
        """The winner of each draw, given draws x contenders."""

    @abstractmethod
    def merit(self, performance: float, stability: float) -> float:
        """What the other methods are listed by."""

    @abstractmethod
    def description(self, metric: str, has_lead: bool) -> str:
        """For a methods section."""


class Evidence(Rule):
    """Choosing among many methods on few patients costs accuracy, so a strong one leads."""

    title = "accuracy first"
    excludes_below_chance = False

    def choose(self, contest: Contest, performance: Floats, stability: Floats) -> Ints:
        finalists = best_sizes(contest, performance, contest.family)
        merits = np.take_along_axis(contest.merits(performance), finalists, axis=1)
        errors, draws = contest.errors / (1 - contest.chance), np.arange(len(finalists))
        leads = contest.leads[finalists[0]]
        if leads.any():
            lead = [int(leads.argmax())]  # with several classifiers, the first
            leads = np.arange(len(leads)) == lead
            ahead = merits - merits[:, lead] > CLEAR_Z * errors[finalists, finalists[:, lead]]
            running = np.where(ahead.any(axis=1, keepdims=True), ahead, leads)
            merits = np.where(running, merits, -np.inf)
        top = merits.argmax(axis=1)
        margins = np.minimum(errors[finalists, finalists[draws, top][:, None]], AS_GOOD)
        as_good = merits >= merits[draws, top][:, None] - margins
        steadiness = np.nan_to_num(np.take_along_axis(stability, finalists, axis=1))
        chosen = np.where(as_good, steadiness + 1e-6 * merits, -np.inf).argmax(axis=1)
        return np.asarray(finalists[draws, chosen])

    def merit(self, performance: float, stability: float) -> float:
        return performance

    def description(self, metric: str, has_lead: bool) -> str:
        stable = "the most stable of those within one standard error of the most accurate"
        if not has_lead:
            return f"Methods were compared by mean held-out {metric}, and {stable} was chosen."
        return (
            f"The stable signature was kept unless another method's mean held-out {metric} was "
            f"higher by {CLEAR_Z:g} standard errors of their paired difference, in which case "
            f"{stable} was chosen."
        )


class Product(Rule):
    """The rule of Gu et al. (2022)."""

    title = "performance x stability"
    excludes_below_chance = True

    def choose(self, contest: Contest, performance: Floats, stability: Floats) -> Ints:
        finalists = best_sizes(contest, performance, contest.row)
        values, steadiness = (np.take_along_axis(a, finalists, 1) for a in (performance, stability))
        products = values * np.nan_to_num(steadiness)
        chosen = np.where(values >= contest.chance, products, values - 10).argmax(axis=1)
        return np.asarray(finalists[np.arange(len(finalists)), chosen])

    def merit(self, performance: float, stability: float) -> float:
        return float(np.nan_to_num(performance * stability))

    def description(self, metric: str, has_lead: bool) -> str:
        return (
            f"The method with the largest product of mean held-out {metric} and stability was "
            "chosen, among those that did no worse than chance."
        )


RULES: dict[str, Rule] = {"evidence": Evidence(), "product": Product()}
