"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.similarity.lap_score import LapScoreMethod
from raysel.selectors.methods.similarity.mcfs import MCFSMethod
from raysel.selectors.methods.similarity.ndfs import NDFSMethod
from raysel.selectors.methods.similarity.relieff import ReliefFMethod
from raysel.selectors.methods.similarity.spec import SPECMethod
from raysel.selectors.methods.similarity.trace_ratio import TraceRatioMethod
from raysel.selectors.methods.similarity.udfs import UDFSMethod

__all__ = ["MCFS", "NDFS", "SPEC", "UDFS", "LapScore", "ReliefF", "TraceRatio"]


@documented
class ReliefF(ReliefFMethod, Selector):
    """How much more a column differs to each row's nearest misses than to its nearest hits.

    Distances are Manhattan, on columns scaled by their range. For a continuous outcome it is
    RReliefF.

    Parameters
    ----------
    n_neighbors : int
        The hits, and the misses of each class, that a row meets. A small class gives what it has.
    """


class _GraphSelector(Selector):
    """A selector on the graph that joins each row to its nearest.

    Parameters
    ----------
    n_neighbors : int
        The rows, of other patients, to which each row is joined.
    n_clusters : int
        The number of clusters, or directions, that the columns are to preserve.
    """


class _IterativeSelector(_GraphSelector):
    """One that reweighs the columns until they settle.

    Parameters
    ----------
    tol : float
        It stops when its objective changes by less than this share.
    max_iter : int
        The most iterations.

    Attributes
    ----------
    n_iter_ : int
        The iterations that it took.
    converged_ : bool
        False if `max_iter` stopped it.
    """

    n_iter_: int
    converged_: bool


@documented
class LapScore(LapScoreMethod, _GraphSelector):
    """One minus the Laplacian score, on a nearest-neighbour heat graph. It uses no labels."""


@documented
class SPEC(SPECMethod, Selector):
    """One minus SPEC's second criterion, on the dense graph exp(-distance² / columns).

    It uses no labels.
    """


@documented
class MCFS(MCFSMethod, _GraphSelector):
    """A column's largest absolute coefficient when LARS fits each of the graph's eigenvectors.

    It uses no labels.
    """


@documented
class NDFS(NDFSMethod, _IterativeSelector):
    """The length of a column's weights in an l2,1 regression on spectral cluster indicators.

    It uses no labels. While more than 2,048 columns are left, and more than four a row, the weaker
    half is set aside every four iterations.

    Parameters
    ----------
    beta : float
        The strength of the l2,1 penalty.
    """


@documented
class UDFS(UDFSMethod, _IterativeSelector):
    """The length of a column's weights in the l2,1-sparse projection with the least local scatter.

    It uses no labels. With no fewer columns than rows, directions that the rows do not span would
    cost nothing, so the projection is kept within their span.

    Parameters
    ----------
    gamma : float
        The strength of the l2,1 penalty.
    """


@documented
class TraceRatio(TraceRatioMethod, Selector):
    """The `n_features` columns whose summed between-class over within-class scatter is largest.

    Parameters
    ----------
    standardize : bool
        False leaves the columns in their own units. Standardised, they rank as by the Fisher score.
    """
