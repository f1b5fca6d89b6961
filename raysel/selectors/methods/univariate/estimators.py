"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.univariate.all_features import AllFeaturesMethod
from raysel.selectors.methods.univariate.f_score import FScoreMethod
from raysel.selectors.methods.univariate.fisher_score import FisherScoreMethod
from raysel.selectors.methods.univariate.t_score import TScoreMethod

__all__ = ["AllFeatures", "FScore", "FisherScore", "TScore"]


@documented
class FScore(FScoreMethod, Selector):
    """The F statistic of a one-way analysis of variance, or of a regression on one feature.

    For survival it is the Cox score test.
    """


@documented
class TScore(TScoreMethod, Selector):
    """Welch's absolute t. With more than two classes, the largest over pairs of them."""


@documented
class FisherScore(FisherScoreMethod, Selector):
    """Between-class over within-class variance. It always ranks as the F score does."""


@documented
class AllFeatures(AllFeaturesMethod, Selector):
    """The columns that vary, in their own order. A study keeps all, whatever size it asks for."""
