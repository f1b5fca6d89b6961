"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.correlation.alpha_investing import AlphaInvestingMethod
from raysel.selectors.methods.correlation.cfs import CFSMethod
from raysel.selectors.methods.correlation.mrmr import MRMRMethod
from raysel.selectors.methods.correlation.pearson import PearsonScoreMethod

__all__ = ["CFS", "MRMR", "AlphaInvesting", "PearsonScore"]


@documented
class PearsonScore(PearsonScoreMethod, Selector):
    """Drop, from the most correlated pair, the member more correlated with the rest; repeat.

    It uses no labels. A column scores the step at which it goes. Over 2,048 columns, blocks of
    neighbouring columns each drop half of theirs until that few are left.
    """


@documented
class MRMR(MRMRMethod, Selector):
    """Greedy choice by the F score over the mean absolute correlation with those chosen."""


@documented
class CFS(CFSMethod, Selector):
    """The subset whose columns are most related to the outcome and least to each other.

    A best-first search maximises the sum of their symmetrical uncertainties with the outcome, over
    the root of the sum of those among them. It settles its own size, up to `n_features`.

    Parameters
    ----------
    n_bins : int
        As in `MutualInformation`.
    """


@documented
class AlphaInvesting(AlphaInvestingMethod, Selector):
    """Test each column in turn as an addition to a regression, at a level that successes pay for.

    The order of the columns matters: put the likeliest first. Of those that pass their partial F
    test, the `n_features` with the smallest p-values are kept. If none passes, the best one is.

    Parameters
    ----------
    wealth : float
        The budget of error at the start. Test i is made at the level of the budget over 2i.
    payout : float
        What each column that passes adds to the budget.
    """
