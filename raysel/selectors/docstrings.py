"""Completes a public class's numpydoc docstring with what is already written elsewhere."""

import inspect
import re
import textwrap

from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.catalogue import NAMES_OF_CLASSES
from raysel.selectors.method import Method

HEADING = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY = re.compile(r"^(\w+) : (.+)((?:\n .*)*)", re.MULTILINE)
EXAMPLE = """\
>>> from raysel.selectors import {0}
>>> from sklearn.datasets import load_breast_cancer
>>> X, y = load_breast_cancer(return_X_y=True, as_frame=True)
>>> chosen = {0}(n_features=3).fit(X, y).get_feature_names_out()"""


def documented[Public: type[Method]](cls: Public) -> Public:
    """Add the entries that its base classes explain, the defaults, the outcomes and the source."""
    if cls.__doc__ is None:  # python -OO
        return cls
    method, explained = cls(), _entries(cls, "Parameters")
    outcomes = ", ".join(kind for kind in EVERY_OUTCOME if method.supports(kind))
    sections = {
        "Parameters": "\n".join(
            f"{name} : {explained[name][0]}, default={default!r}{explained[name][1]}"
            for name, default in method.values().items()
        ),
        "Attributes": "\n".join(
            f"{name} : {kind}{text}" for name, (kind, text) in _entries(cls, "Attributes").items()
        ),
        "Notes": f"In a study it is ``{NAMES_OF_CLASSES[cls.__name__]}``. Outcomes: {outcomes}.",
        "References": textwrap.fill(cls.citation, 88),
        "Examples": EXAMPLE.format(cls.__name__),
    }
    description = HEADING.split(inspect.cleandoc(cls.__doc__))[0].strip()
    written = [f"{name}\n{'-' * len(name)}\n{text}" for name, text in sections.items() if text]
    cls.__doc__ = "\n\n".join([description, *written])
    return cls


def _entries(cls: type, section: str) -> dict[str, tuple[str, str]]:
    """Each name's type and text. A class's own entry replaces that of a base class."""
    entries = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("raysel."):
            _, *parts = HEADING.split(inspect.cleandoc(base.__doc__ or ""))
            sections = dict(zip(parts[::2], parts[1::2], strict=True))
            for name, kind, text in ENTRY.findall(sections.get(section, "")):
                entries[name] = kind, text
    return entries
