"""raysel inspect: what a study would use, and what is set aside."""

import argparse
import json

import numpy as np

from raysel.cli.flags import add_settings, typed_settings
from raysel.cli.terminal import say
from raysel.data.dataset import Dataset
from raysel.data.findings import Code
from raysel.data.reading import Reading
from raysel.data.wording import counted, set_aside_lines, some
from raysel.study.planning.settings import validated

NAMES_SHOWN = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Reading)
    parser.add_argument("--all", action="store_true", help="name every column, however many")
    parser.add_argument("--json", action="store_true", help="print the schema as a run stores it")


def run(arguments: argparse.Namespace) -> None:
    from raysel.data.load import load_datasets, load_unlabelled, with_example_target

    reading = with_example_target(validated(Reading, typed_settings(arguments, Reading)))
    datasets = load_datasets(reading) if reading.target else [load_unlabelled(reading)]
    if arguments.json:
        print(json.dumps([dataset.schema for dataset in datasets], indent=1))
        return
    for number, dataset in enumerate(datasets):
        most = dataset.columns_read + len(dataset.features) if arguments.all else 2 * NAMES_SHOWN
        if number:
            say()
        describe(dataset, most)
        say(f"Features: {some(dataset.features, most)}")
        for check in dataset.checks:
            say(f"Check: {check}")
    if not reading.target:
        say("Name the outcome with --target to see its classes.")


def describe(dataset: Dataset, most: int = NAMES_SHOWN) -> None:
    """A few lines on what was read, naming at most `most` columns of each kind."""
    rows, features = dataset.X.shape
    gaps = {
        dataset.encoding.column_of(name): int(np.isnan(values).sum())
        for covariates in filter(None, (dataset.clinical, dataset.adjust))
        for name, values in zip(covariates.names, covariates.values.T, strict=True)
    }
    missing = int(np.isnan(dataset.X).sum()) + sum(gaps.values())
    share = f" ({missing / (dataset.X.size + rows * len(gaps)):.1%})" if missing else ""
    sizes = [
        counted(rows, "row"),
        counted(int(dataset.groups.max()) + 1, "patient"),
        *([counted(len(set(dataset.sites)), "site")] if dataset.sites else []),
        counted(features, "feature"),
        counted(missing, "missing value") + share,
    ]
    say(", ".join(sizes), style="bold")
    if dataset.schema["outcome"]:
        say(f"Outcome {dataset.target}: {_outcome(dataset)}")
    for title, covariates in (("Clinical", dataset.clinical), ("Adjusted for", dataset.adjust)):
        if covariates:
            say(f"{title}: {some(covariates.names, most)}")
    if lacking := [f"{name} ({counted(count, 'row')})" for name, count in gaps.items() if count]:
        say(f"Missing among these: {some(lacking, most)}")
    if dataset.encoding.indicators:
        say(f"Indicators made from text: {some(dataset.encoding.indicators, most)}")
    unused = dataset.set_aside_except((Code.CLINICAL, Code.ADJUSTED_FOR))
    for line in (*set_aside_lines(unused, most), *dataset.notes, *dataset.private_notes):
        say(line)


def _outcome(dataset: Dataset) -> str:
    y = dataset.y
    if dataset.event is not None:
        coding = dataset.encoding.event_coding
        marks = " or ".join(value for value, is_event in coding.items() if is_event)
        events = len(np.unique(dataset.groups[dataset.event]))
        return (
            f"survival, from {y.min():g} to {y.max():g}, with "
            f"{counted(events, 'event')} ({dataset.encoding.event_column} is {marks})"
        )
    if not dataset.classes:
        return f"continuous, from {y.min():g} to {y.max():g}, median {np.median(y):g}"
    sizes = [counted(int(size), "row") for size in np.bincount(y)]
    if len(dataset.classes) > 2:
        return ", ".join(f"{name} ({n})" for name, n in zip(dataset.classes, sizes, strict=True))
    negative, positive = dataset.classes
    return f"{positive} (positive, {sizes[1]}) against {negative} ({sizes[0]})"
