"""raysel search: one subset search, validated whole."""

import argparse

from raysel.cli.flags import add_settings, typed_settings
from raysel.study.planning.settings import Settings, search_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        default="frequency_iteration",
        help="frequency_iteration (the default) or apriori; t_score+apriori filters first",
    )
    add_settings(parser, Settings, skip={"methods"})


def run(arguments: argparse.Namespace) -> int:
    from raysel.cli.studies import run_settings

    return run_settings(search_settings(arguments.method, typed_settings(arguments, Settings)))
