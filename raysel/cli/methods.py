"""raysel methods: what --methods and --classifier take."""

import argparse

from raysel.cli.terminal import say, show_table
from raysel.selectors import BASELINES, METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> None:
    from raysel.scoring.classifiers import CLASSIFIERS

    show_table(("<method", "<class", "<"), [(name, *about) for name, about in METHODS.items()])
    groups = [
        ("grid", "24 pairs: f_score, t_score, relieff or fisher_score, then one without labels"),
        ("baselines", ", ".join(BASELINES)),
        ("all", "the grid, and every method above but all_features"),
    ]
    show_table(("<group", "<"), groups)
    show_table(("<classifier", "<"), [(name, fit.__doc__) for name, fit in CLASSIFIERS.items()])
    say("\nChain with t_score+apriori, set options with apriori(beam=10), fix a size with lasso@5.")
    say("An import path names your own selector: sklearn.feature_selection.SelectKBest")
