"""raysel compare: the main job."""

import argparse

from raysel.cli.flags import add_settings, typed_settings
from raysel.study.planning.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Settings)


def run(arguments: argparse.Namespace) -> int:
    from raysel.cli.studies import run_settings

    return run_settings(typed_settings(arguments, Settings))
