"""raysel methods: what --methods and --classifier take."""

import argparse

from raysel.cli.terminal import say, show_table
from raysel.outcome_kinds import KINDS
from raysel.selectors.catalogue import BASELINES, METHODS, method_class


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    from raysel.models.catalogue import SUMMARIES
    from raysel.models.classifiers import CLASSIFIERS

    methods = []
    for name, home in METHODS.items():
        method = method_class(name)()
        served = [kind for kind in KINDS if method.supports(kind)]
        outcomes = "all" if len(served) == len(KINDS) else ", ".join(served)
        methods.append((name, home.class_name, outcomes, method.summary))
    show_table(("<method", "<class", "<outcomes", "<"), methods)
    groups = [
        ("grid", "24 pairs: f_score, t_score, relieff or fisher_score, then one without labels"),
        ("baselines", ", ".join(BASELINES)),
        ("all", "the grid, and every method above but all_features and lasso_cv"),
    ]
    show_table(("<group", "<"), groups)
    models = [
        (n, "classes" if n in CLASSIFIERS else "all", about) for n, about in SUMMARIES.items()
    ]
    show_table(("<classifier", "<outcomes", "<"), models)
    say("\nChain with t_score+apriori, set options with apriori(beam=10), fix a size with lasso@5.")
    say("An import path names your own selector: sklearn.feature_selection.SelectKBest")
