"""Findings in words. This is the reader's last step: the words are for people alone."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from string import Formatter
from typing import Any, Literal

from raysel.data.findings import Finding
from raysel.data.wording import NAMES_LISTED, counted, some

Use = Literal["reason", "note", "private", "check", "sign"]

TEMPLATES = tomllib.loads(files("raysel.data").joinpath("sentences.toml").read_text("utf-8"))
SUBJECTS_LISTED = 4


class _Filler(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Finding):
            return worded(value, "sign")
        if isinstance(value, list | tuple):
            return some(value, int(format_spec or NAMES_LISTED))
        is_noun = format_spec.isalpha() and len(format_spec) > 1
        return counted(value, format_spec) if is_noun else format(value, format_spec)


def worded(finding: Finding, use: Use) -> str:
    columns = finding.columns
    several = f"Each of {some(columns, SUBJECTS_LISTED)}"
    subject = f"{columns[0]} alone" if len(columns) == 1 else several
    template = TEMPLATES[finding.code][use]
    return _Filler().format(template, columns=columns, subject=subject, **finding.evidence)


def sentences(findings: Iterable[Finding], use: Use) -> tuple[str, ...]:
    """Those of the findings that have words of this use, each said once."""
    said = (worded(finding, use) for finding in findings if use in TEMPLATES[finding.code])
    return tuple(dict.fromkeys(said))
