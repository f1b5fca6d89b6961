"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.information.cife import CIFEMethod
from raysel.selectors.methods.information.cmim import CMIMMethod
from raysel.selectors.methods.information.disr import DISRMethod
from raysel.selectors.methods.information.fcbf import FCBFMethod
from raysel.selectors.methods.information.icap import ICAPMethod
from raysel.selectors.methods.information.jmi import JMIMethod
from raysel.selectors.methods.information.mifs import MIFSMethod
from raysel.selectors.methods.information.mutual_information import MutualInformationMethod

__all__ = ["CIFE", "CMIM", "DISR", "FCBF", "ICAP", "JMI", "MIFS", "MutualInformation"]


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


@documented
class CIFE(CIFEMethod, _BinnedSelector):
    """Greedy choice by I(X; Y) less the sum of I(X; S) - I(X; S | Y) over the chosen columns S."""


@documented
class CMIM(CMIMMethod, _BinnedSelector):
    """Greedy choice by the least I(X; Y | S) over the columns S already chosen."""


@documented
class DISR(DISRMethod, _BinnedSelector):
    """Greedy choice by the sum of I(X, S; Y) / H(X, S, Y) over the columns S already chosen."""


@documented
class ICAP(ICAPMethod, _BinnedSelector):
    """As CIFE, but a chosen column can only lower another's merit: its term is at least 0."""


@documented
class MIFS(MIFSMethod, _BinnedSelector):
    """Greedy choice by I(X; Y) less `beta` times the sum of I(X; S) over the chosen columns S.

    Parameters
    ----------
    beta : float
        The weight of redundancy.
    """


@documented
class FCBF(FCBFMethod, _BinnedSelector):
    """Take the most relevant column, drop those that are as close to it as to the outcome; repeat.

    Both are measured by symmetrical uncertainty. It may keep fewer than `n_features`.

    Parameters
    ----------
    threshold : float
        The relevance that a column needs. The best one is kept regardless.
    """
