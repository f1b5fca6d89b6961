"""This family's scikit-learn selectors."""

from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.methods.lasso.elastic_net import ElasticNetMethod
from raysel.selectors.methods.lasso.lasso import LassoMethod
from raysel.selectors.methods.lasso.lasso_cv import LassoCVMethod
from raysel.selectors.methods.lasso.stability_selection import StabilitySelectionMethod
from raysel.selectors.methods.lasso.stabl import StablMethod
from raysel.selectors.methods.lasso.stable_signature import StableSignatureMethod

__all__ = ["ElasticNet", "Lasso", "LassoCV", "StabilitySelection", "Stabl", "StableSignature"]


@documented
class StableSignature(StableSignatureMethod, Selector):
    """A small signature without near-copies, that changes little from one cohort to the next.

    LASSO is unstable because noise in the outcome, a few extreme values and the columns already
    chosen sway each entry, and decide between near-copies. Here the outcome is blended with what
    a model of all features predicts from the other patients, values are clipped, the first
    near-copy in the table speaks for the later ones unless they are clearly better, and a wide,
    strongly shrunk elastic net weighs all columns at once. The largest coefficients are taken,
    each discounted by how much of it those before it explain.
    """


@documented
class Lasso(LassoMethod, Selector):
    """The features of the LASSO path just before one more than `n_features` would enter.

    For survival it is the path of Cox's partial likelihood. Several classes each have a path.
    """


@documented
class LassoCV(LassoCVMethod, Selector):
    """LASSO at the penalty that cross-validates best. It may keep no feature at all.

    Parameters
    ----------
    n_features : int or None
        The most features to keep. None keeps all that the penalty lets in.
    n_folds : int
        The folds, which are stratified and by patient.
    """


@documented
class ElasticNet(ElasticNetMethod, Selector):
    """The features of the elastic net's path just before one more than `n_features` would enter.

    Parameters
    ----------
    ridge : float
        What is added to the diagonal of the correlations.
    """


@documented
class StabilitySelection(StabilitySelectionMethod, Selector):
    """How often LASSO's first `n_features` hold a column, over halves of the patients.

    Parameters
    ----------
    n_pairs : int
        How often the patients are halved. Both halves vote, as in Shah and Samworth (2013).
    """


@documented
class Stabl(StablMethod, Selector):
    """Stability selection whose threshold is set by decoys: a shuffled copy of each column.

    A column's frequency is the largest share of half-samples, over six penalties, in which LASSO
    holds it. It keeps those at the threshold that minimises the estimated share of false ones: at
    least one, and at most `n_features`. That is an estimate, and holds no chosen level of error.

    Parameters
    ----------
    n_pairs : int
        As in `StabilitySelection`.

    Attributes
    ----------
    threshold_ : float
        The frequency that a column had to reach.
    fdp_ : float
        The estimated false discovery proportion there. Near 1, nothing stands out.
    """

    threshold_: float
    fdp_: float
