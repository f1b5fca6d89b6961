"""The command line. A command's module is imported only when that command is called."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from types import ModuleType
from typing import NoReturn

from raysel import __version__
from raysel.cli.interrupts import exit_on_signals
from raysel.errors import InputError

# Each name is a module here, with add_arguments(parser) and run(arguments).
COMMANDS = {
    "demo": "run the main job on bundled data",
    "inspect": "show what a study would use, and what is set aside",
    "compare": "find the selector that is both accurate and stable, and its features",
    "search": "search for a very small signature, and validate the whole search",
    "predict": "apply a run's frozen model to new patients",
    "validate": "test a run's frozen model on external cohorts, and write a report",
    "report": "write a stored run's page",
    "methods": "list the methods and classifiers",
    "extract": "turn images and an atlas into regional means or time series",
    "fuse": "build the table of region-gene pairs",
    "run": "run a job file here",
    "submit": "run a job file on a Ray cluster",
    "job": "list a cluster's jobs; or status, logs, stop or fetch for one",
    "ui": "open the MLflow UI on this folder's runs",
}
STUDY_COMMANDS = {"demo", "compare", "search", "run"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def program() -> None:
    """The process. Most objects come from imports and stay, so collecting garbage only costs."""
    if STUDY_COMMANDS.intersection(sys.argv[1:2]):
        exit_on_signals()
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as it loads
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except (InputError, OSError) as error:
        from raysel.cli.terminal import printable

        print(f"raysel: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        print("raysel: out of memory. Run it again with more, or fewer --workers.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("raysel: interrupted", file=sys.stderr)
        return 1


def _dispatch(words: list[str]) -> int:
    command, arguments = parsed(words)
    return command.run(arguments) or 0


def parsed(words: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    if not words or words[0] not in COMMANDS:
        parser = Parser(prog="raysel", description="Fast, honest feature selection.")
        parser.add_argument("--version", action="version", version=f"raysel {__version__}")
        commands = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words or ["--help"])
    name = words[0]
    command = import_module(f"raysel.cli.{name}")
    parser = Parser(prog=f"raysel {name}", description=COMMANDS[name], allow_abbrev=False)
    command.add_arguments(parser)
    return command, parser.parse_intermixed_args(words[1:])
