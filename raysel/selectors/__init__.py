"""Feature selectors, as scikit-learn estimators: `from raysel.selectors import TScore`.

A selector's file defines a Method, which needs no scikit-learn and so starts fast in a worker.
Its estimator is made from it on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysel.selectors.method import Method

# A method's name, which is also its module here: its class, and a line for `raysel methods`.
METHODS = {
    "f_score": ("FScore", "the F statistic; for survival, univariate Cox"),
    "t_score": ("TScore", "Welch's absolute t"),
    "relieff": ("ReliefF", "differences to the nearest hits and misses"),
    "fisher_score": ("FisherScore", "between-class over within-class variance"),
    "lap_score": ("LapScore", "smoothness on a neighbour graph, without labels"),
    "spec": ("SPEC", "smoothness on a dense graph, without labels"),
    "mcfs": ("MCFS", "multi-cluster selection, without labels"),
    "ndfs": ("NDFS", "non-negative spectral clusters with a sparse fit, without labels"),
    "udfs": ("UDFS", "local discriminative scatter with a sparse fit, without labels"),
    "pearson": ("PearsonScore", "drops the most correlated features, without labels"),
    "lasso": ("Lasso", "the best k along the LASSO path"),
    "lasso_cv": ("LassoCV", "LASSO, with its size chosen by cross-validation"),
    "stable_signature": ("StableSignature", "raysel's own: a small signature that stays the same"),
    "frequency_iteration": ("FrequencyIteration", "SVM search that unites subsets layer by layer"),
    "apriori": ("KernelApriori", "multi-kernel SVM search that grows subsets level by level"),
    "elastic_net": ("ElasticNet", "the best k along the elastic net's path"),
    "stability_selection": ("StabilitySelection", "LASSO's votes over half-samples"),
    "mrmr": ("MRMR", "relevance over redundancy"),
    "mutual_information": ("MutualInformation", "information about the outcome, on binned values"),
    "jmi": ("JMI", "joint mutual information, on binned values"),
    "extra_trees": ("ExtraTrees", "importance in extremely randomised trees"),
    "svm_rfe": ("SVMRFE", "recursive elimination by a linear SVM"),
    "boruta": ("Boruta", "forest importance against shuffled copies"),
    "all_features": ("AllFeatures", "no selection, as a point of comparison"),
}
SUPERVISED = ("f_score", "t_score", "relieff", "fisher_score")
UNSUPERVISED = ("lap_score", "spec", "mcfs", "ndfs", "udfs", "pearson")
PAPER_LABELS = {
    f"{first}+{second}": f"S{s}U{u}"
    for s, first in enumerate(SUPERVISED, start=1)
    for u, second in enumerate(UNSUPERVISED, start=1)
}
BASELINES = (
    *("elastic_net", "stability_selection", "mrmr", "mutual_information"),
    *("jmi", "extra_trees", "svm_rfe", "boruta"),
)
GROUPS = {
    "grid": tuple(PAPER_LABELS),
    "baselines": BASELINES,
    "all": (*PAPER_LABELS, *(name for name in METHODS if name not in ("all_features", "lasso_cv"))),
}
_NAMES = {class_name: name for name, (class_name, _) in METHODS.items()}
__all__ = list(_NAMES)


def method_class(name: str) -> type["Method"]:
    found: type[Method] = getattr(import_module(f"{__name__}.{name}"), METHODS[name][0])
    return found


def __getattr__(class_name: str) -> Any:
    if class_name not in _NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {class_name!r}")
    from raysel.selectors.estimator import Estimator

    method = method_class(_NAMES[class_name])
    members = {"__module__": __name__, "__doc__": method.__doc__, "name": _NAMES[class_name]}
    return globals().setdefault(class_name, type(class_name, (method, Estimator), members))


def __dir__() -> list[str]:
    return __all__
