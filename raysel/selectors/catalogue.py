"""The methods' names, and where each one lives. No method is imported until it is asked for."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from raysel.selectors.method import Method

# For each folder of methods/: a method's name, which is also its file there, and its public class.
FAMILIES = {
    "univariate": {
        "f_score": "FScore",
        "t_score": "TScore",
        "fisher_score": "FisherScore",
        "chi_square": "ChiSquare",
        "gini_index": "GiniIndex",
        "low_variance": "LowVariance",
        "all_features": "AllFeatures",
    },
    "similarity": {
        "relieff": "ReliefF",
        "lap_score": "LapScore",
        "spec": "SPEC",
        "mcfs": "MCFS",
        "ndfs": "NDFS",
        "udfs": "UDFS",
        "trace_ratio": "TraceRatio",
    },
    "correlation": {
        "pearson": "PearsonScore",
        "mrmr": "MRMR",
        "cfs": "CFS",
        "alpha_investing": "AlphaInvesting",
    },
    "information": {
        "mutual_information": "MutualInformation",
        "jmi": "JMI",
        "cife": "CIFE",
        "cmim": "CMIM",
        "disr": "DISR",
        "icap": "ICAP",
        "mifs": "MIFS",
        "fcbf": "FCBF",
    },
    "lasso": {
        "stable_signature": "StableSignature",
        "lasso": "Lasso",
        "lasso_cv": "LassoCV",
        "elastic_net": "ElasticNet",
        "stability_selection": "StabilitySelection",
        "stabl": "Stabl",
    },
    "sparse": {
        "rfs": "RFS",
        "ls_l21": "LeastSquaresL21",
        "ll_l21": "LogisticL21",
        "group_fs": "GroupFS",
        "tree_fs": "TreeFS",
        "graph_fs": "GraphFS",
    },
    "forests": {
        "extra_trees": "ExtraTrees",
        "boruta": "Boruta",
    },
    "wrappers": {
        "frequency_iteration": "FrequencyIteration",
        "apriori": "KernelApriori",
        "svm_rfe": "SVMRFE",
        "svm_forward": "SVMForward",
        "svm_backward": "SVMBackward",
        "decision_tree_forward": "DecisionTreeForward",
        "decision_tree_backward": "DecisionTreeBackward",
    },
}


class Home(NamedTuple):
    package: str
    class_name: str


METHODS = {
    name: Home(f"raysel.selectors.methods.{family}", class_name)
    for family, members in FAMILIES.items()
    for name, class_name in members.items()
}
NAMES_OF_CLASSES = {home.class_name: name for name, home in METHODS.items()}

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


def method_class(name: str) -> type[Method]:
    """The method as a study runs it. It needs no scikit-learn, and so starts fast in a worker."""
    package, class_name = METHODS[name]
    found: type[Method] = getattr(import_module(f"{package}.{name}"), f"{class_name}Method")
    return found


def describe(selector: Any) -> tuple[str, dict[str, Any]] | None:
    """For one of raysel's own selectors: its name, and the parameters that are not the default."""
    cls = type(selector)
    if (name := NAMES_OF_CLASSES.get(cls.__name__)) is None:
        return None
    estimators = sys.modules.get(f"{METHODS[name].package}.estimators")
    if cls is not getattr(estimators, cls.__name__, None):
        return None
    defaults = cls().values()
    return name, {key: value for key, value in selector.values().items() if value != defaults[key]}
