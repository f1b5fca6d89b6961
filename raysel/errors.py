"""The one error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Wrong input. The command line prints the message alone and exits with status 2."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' for a near miss, or nothing."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


SOME_FAILED = 3  # the exit status of a job that finished without some of its studies
