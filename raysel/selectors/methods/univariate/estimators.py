"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.univariate.all_features import AllFeaturesMethod
from raysel.selectors.methods.univariate.chi_square import ChiSquareMethod
from raysel.selectors.methods.univariate.f_score import FScoreMethod
from raysel.selectors.methods.univariate.fisher_score import FisherScoreMethod
from raysel.selectors.methods.univariate.gini_index import GiniIndexMethod
from raysel.selectors.methods.univariate.low_variance import LowVarianceMethod
from raysel.selectors.methods.univariate.t_score import TScoreMethod

__all__ = [
    "AllFeatures",
    "ChiSquare",
    "FScore",
    "FisherScore",
    "GiniIndex",
    "LowVariance",
    "TScore",
]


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


@documented
class ChiSquare(ChiSquareMethod, Selector):
    """The chi-square of a column's totals in the classes, against the classes' sizes.

    Values are read as counts in their own units, as scikit-learn's `chi2` reads them, so scale and
    sign matter. A column with negative values is first shifted to start at 0.
    """


@documented
class GiniIndex(GiniIndexMethod, Selector):
    """The fall in Gini's impurity at a column's best threshold.

    Without classes it is the share of the residuals' variance that the threshold explains.
    """


@documented
class LowVariance(LowVarianceMethod, Selector):
    """Each column's variance, in its own units. It uses no labels.

    Parameters
    ----------
    threshold : float
        A column whose variance is no larger is never kept.
    """
