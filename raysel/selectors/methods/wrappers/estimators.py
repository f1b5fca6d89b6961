"""This family's scikit-learn selectors."""

from raysel.models.svm import Weights
from raysel.selectors.docstrings import documented
from raysel.selectors.estimator import Selector
from raysel.selectors.method import SearchStep
from raysel.selectors.methods.wrappers.apriori import KernelAprioriMethod
from raysel.selectors.methods.wrappers.decision_tree_backward import DecisionTreeBackwardMethod
from raysel.selectors.methods.wrappers.decision_tree_forward import DecisionTreeForwardMethod
from raysel.selectors.methods.wrappers.frequency_iteration import FrequencyIterationMethod
from raysel.selectors.methods.wrappers.svm_backward import SVMBackwardMethod
from raysel.selectors.methods.wrappers.svm_forward import SVMForwardMethod
from raysel.selectors.methods.wrappers.svm_rfe import SVMRFEMethod

__all__ = [
    "SVMRFE",
    "DecisionTreeBackward",
    "DecisionTreeForward",
    "FrequencyIteration",
    "KernelApriori",
    "SVMBackward",
    "SVMForward",
]


class _SubsetSelector(Selector):
    """A selector that scores subsets of the columns on inner splits.

    Parameters
    ----------
    metric : {"auc", "accuracy", "balanced_accuracy"}
        A subset's score, for two classes. Any other outcome is scored by its own metric.
    n_parts : int
        The parts that the patients are cut into. Small classes get fewer.
    validation : {"multi_supervised", "holdout", "kfold", "loo"}
        "multi_supervised" trains on each part alone, tests on each other, and takes the worst.
        "holdout" splits 7:3.
    pool : int or None
        The number of columns that LASSO preselects. None offers all.
    C : float
        The SVM's cost of a row inside the margin.
    gamma : float or None
        The Gaussian kernel's rate. None is one over the subset's size.
    class_weight : "balanced" or None
        Whether the classes weigh equally.
    weights : tuple of three floats
        Those of the linear, the cubic and the Gaussian kernel.
    estimator : scikit-learn estimator or None
        A model to use in place of the SVM.
    backend : {"serial", "local", "ray"}
        Where one fit spreads its work. In a study the study's takes its place.
    """


class _SearchSelector(_SubsetSelector):
    """One that settles its own size, and records its way.

    Attributes
    ----------
    path_ : list of SearchStep
        The subsets that it kept on its way, each with its `stage`, `columns` and inner `score`.
    n_evaluations_ : int
        The number of distinct subsets that it scored.
    """

    path_: list[SearchStep]
    n_evaluations_: int


@documented
class FrequencyIteration(FrequencyIterationMethod, _SearchSelector):
    """Unite subsets pairwise in shards, layer by layer, while a union beats both its parents.

    There is a restart for each shard size and deal, and the restarts vote, with LASSO's order.
    `path_` follows the restart closest to the vote.

    Parameters
    ----------
    pool : int
        The number of columns that LASSO preselects.
    shard_sizes : tuple of int
        The numbers of candidates in a shard.
    deals : int
        The orders in which the pool is dealt into shards.
    unions : int
        The most unions that live on in a round.
    """


@documented
class KernelApriori(KernelAprioriMethod, _SearchSelector):
    """Grow subsets level by level, keeping those that beat the mean of the level before.

    Parameters
    ----------
    subsample : int or None
        If given, only this many random columns are offered to the pool.
    min_support : float or None
        The score that a single feature must beat. Without it, the best `beam` go on.
    beam : int
        The most subsets that a level keeps.
    finalists : int
        The best of each level, among which leave-one-out chooses.
    weights : tuple of three floats, or "tune"
        Those of the linear, the cubic and the Gaussian kernel. "tune" cross-validates seven mixes.

    Attributes
    ----------
    weights_ : tuple of three floats
        The kernels' weights that were used.
    """

    weights_: Weights


@documented
class SVMRFE(SVMRFEMethod, Selector):
    """Refit a linear SVM, dropping the fifth of the columns with the smallest weights.

    The SVM has a squared hinge loss, with balanced classes. Several classes each stand against the
    rest, and a continuous outcome has a squared loss.

    Parameters
    ----------
    C : float
        The cost of a row inside the margin.
    """


class _TreeSelector(_SubsetSelector):
    """One whose model is a decision tree, with balanced classes.

    Parameters
    ----------
    max_depth : int
        The tree's depth.
    """


@documented
class SVMForward(SVMForwardMethod, _SubsetSelector):
    """Add, one at a time, the column of the pool that gives the best cross-validated SVM."""


@documented
class SVMBackward(SVMBackwardMethod, _SubsetSelector):
    """Drop, one at a time, the column of the pool without which the SVM cross-validates best."""


@documented
class DecisionTreeForward(DecisionTreeForwardMethod, _TreeSelector):
    """Add, one at a time, the column of the pool that gives the best cross-validated tree."""


@documented
class DecisionTreeBackward(DecisionTreeBackwardMethod, _TreeSelector):
    """Drop, one at a time, the column of the pool without which a tree cross-validates best."""
