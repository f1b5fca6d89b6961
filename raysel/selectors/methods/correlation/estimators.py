"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.correlation.mrmr import MRMRMethod
from raysel.selectors.methods.correlation.pearson import PearsonScoreMethod

__all__ = ["MRMR", "PearsonScore"]


@documented
class PearsonScore(PearsonScoreMethod, Selector):
    """Drop, from the most correlated pair, the member more correlated with the rest; repeat.

    It uses no labels. A column scores the step at which it goes. Over 2,048 columns, blocks of
    neighbouring columns each drop half of theirs until that few are left.
    """


@documented
class MRMR(MRMRMethod, Selector):
    """Greedy choice by the F score over the mean absolute correlation with those chosen."""
