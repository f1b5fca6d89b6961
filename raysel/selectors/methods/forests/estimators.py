"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.forests.boruta import BorutaMethod
from raysel.selectors.methods.forests.extra_trees import ExtraTreesMethod

__all__ = ["Boruta", "ExtraTrees"]


class _ForestSelector(Selector):
    """A selector that grows trees. Classes weigh equally; other outcomes give their residuals.

    Parameters
    ----------
    n_estimators : int
        The trees of a forest. Each split tries the square root of the number of columns.
    """


@documented
class ExtraTrees(ExtraTreesMethod, _ForestSelector):
    """Impurity importance in fully grown trees whose thresholds are drawn at random."""


@documented
class Boruta(BorutaMethod, _ForestSelector):
    """How often a column beats every shuffled copy in a random forest of depth 5.

    Columns that lose significantly often leave the contest. It ranks instead of confirming, so that
    it gives `n_features` like every other method; mean importance breaks ties. Trees cut a column
    at its quantiles: at 64, or with more than 256 rows at up to 256.

    Parameters
    ----------
    n_rounds : int
        The forests that are grown.
    """
