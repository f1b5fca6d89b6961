"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.sparse.graph_fs import GraphFSMethod
from raysel.selectors.methods.sparse.group_fs import GroupFSMethod
from raysel.selectors.methods.sparse.ll_l21 import LogisticL21Method
from raysel.selectors.methods.sparse.ls_l21 import LeastSquaresL21Method
from raysel.selectors.methods.sparse.rfs import RFSMethod
from raysel.selectors.methods.sparse.tree_fs import TreeFSMethod

__all__ = ["RFS", "GraphFS", "GroupFS", "LeastSquaresL21", "LogisticL21", "TreeFS"]


class _SparseSelector(Selector):
    """A selector that ranks by the length of a column's weights in one penalised regression.

    Parameters
    ----------
    penalty : float
        As a share of the plain l2,1 penalty that keeps every column out. Columns that it keeps out
        score below 0, by their correlation with what is left to explain.
    """


@documented
class RFS(RFSMethod, _SparseSelector):
    """A regression with an l2,1 penalty, whose loss is the length of each row's error.

    Unsquared errors let outlying rows count for less. Under a twentieth of the outcome's standard
    deviation the loss is rounded off.
    """


@documented
class LeastSquaresL21(LeastSquaresL21Method, _SparseSelector):
    """Least squares with an l2,1 penalty, which keeps or drops a column for all classes at once.

    With two classes, or none, it is LASSO at one penalty.
    """


@documented
class LogisticL21(LogisticL21Method, _SparseSelector):
    """Logistic regressions of each class against the rest, joined by an l2,1 penalty."""


@documented
class GroupFS(GroupFSMethod, _SparseSelector):
    """Least squares with a penalty on each column, and on each group by the root of its size.

    Parameters
    ----------
    structure : {"auto", "names", "correlation"} or dict
        "names" groups PyRadiomics' features by image type and feature class. "correlation" groups
        columns that correlate with a leader by 0.7. "auto" takes the names if half of them fit. A
        dict gives the group of each column's name, and one that it leaves out stands alone.
    structure_share : float
        The share of the penalty that falls on the groups.
    """


@documented
class TreeFS(TreeFSMethod, _SparseSelector):
    """Least squares with a penalty on each column, and on each branch by the root of its size.

    Parameters
    ----------
    structure : {"auto", "names", "correlation"} or dict
        As in `GroupFS`, with a level above the groups: the image type, or a correlation of 0.5. A
        dict gives each column's path from the root, such as ``{"age": ("clinical", "basic")}``.
    structure_share : float
        The share of the penalty that falls on the levels, in equal parts.
    """


@documented
class GraphFS(GraphFSMethod, _SparseSelector):
    """Least squares with a penalty on each column, and on the larger weight of each linked pair.

    Parameters
    ----------
    structure : {"auto", "names", "correlation"} or dict
        "names" links a PyRadiomics feature from one image type to the next. "correlation" links
        columns that correlate by 0.7, each among the other's five closest. "auto" takes the names
        if half of them fit. A dict gives the names that each column's name is linked to.
    structure_share : float
        The share of the penalty that falls on the links.
    """
