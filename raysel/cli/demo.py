"""raysel demo: the main job on scikit-learn's breast-cancer table."""

import argparse

from raysel.cli.flags import add_settings, typed_settings
from raysel.data.reading import Reading
from raysel.study.planning.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Settings, skip=Reading.model_fields)


def run(arguments: argparse.Namespace) -> int:
    from raysel.cli.studies import run_settings

    demo = {"tables": "example:breast_cancer", "name": "demo"}
    return run_settings(demo | typed_settings(arguments, Settings))
