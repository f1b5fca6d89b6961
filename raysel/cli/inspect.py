"""raysel inspect: what a study would use, and what is set aside."""

import argparse

import numpy as np

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import say
from raysel.data.dataset import Dataset
from raysel.data.reading import Reading
from raysel.data.wording import counted, some
from raysel.study.settings import validated

NAMES_SHOWN = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Reading)
    parser.add_argument("--all", action="store_true", help="name every column, however many")


def run(arguments: argparse.Namespace) -> None:
    from raysel.data.load import load_datasets, load_unlabelled, with_example_target

    reading = with_example_target(validated(Reading, typed_settings(arguments, Reading)))
    datasets = load_datasets(reading) if reading.target else [load_unlabelled(reading)]
    for number, dataset in enumerate(datasets):
        most = dataset.columns_read + len(dataset.features) if arguments.all else 2 * NAMES_SHOWN
        if number:
            say()
        describe(dataset, most)
        say(f"Features: {some(dataset.features, most)}")
    if not reading.target:
        say("Name the outcome with --target to see its classes.")


def describe(dataset: Dataset, most: int = NAMES_SHOWN) -> None:
    """A few lines on what was read, naming at most `most` columns of each kind."""
    rows, features = dataset.X.shape
    missing = int(np.isnan(dataset.X).sum())
    share = f" ({missing / dataset.X.size:.1%})" if missing else ""
    sizes = [
        counted(rows, "row"),
        counted(int(dataset.groups.max()) + 1, "patient"),
        *([counted(len(set(dataset.sites)), "site")] if dataset.sites else []),
        counted(features, "feature"),
        counted(missing, "missing value") + share,
    ]
    say(", ".join(sizes), style="bold")
    if any(dataset.classes):
        negative, positive = dataset.classes
        cases = int(dataset.y.sum())
        say(
            f"Outcome {dataset.target}: {positive} (positive, {counted(cases, 'row')}) "
            f"against {negative} ({counted(rows - cases, 'row')})"
        )
    if dataset.indicators:
        say(f"Indicators made from text: {some(dataset.indicators, most)}")
    by_reason: dict[str, list[str]] = {}
    for name, reason in dataset.set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        say(f"Set aside, {reason} ({len(names):,}): {some(names, most)}")
    for note in dataset.notes + dataset.private_notes:
        say(note)
