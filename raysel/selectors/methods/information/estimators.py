"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.information.jmi import JMIMethod
from raysel.selectors.methods.information.mutual_information import MutualInformationMethod

__all__ = ["JMI", "MutualInformation"]


class _BinnedSelector(Selector):
    """A selector that counts rows in bins.

    Parameters
    ----------
    n_bins : int
        Each column, and a continuous outcome, is cut into this many bins of about equal size.
    """


@documented
class MutualInformation(MutualInformationMethod, _BinnedSelector):
    """Each column's mutual information with the outcome, in nats."""


@documented
class JMI(JMIMethod, _BinnedSelector):
    """Greedy choice by the sum of I(X, S; Y) over the columns S already chosen."""
