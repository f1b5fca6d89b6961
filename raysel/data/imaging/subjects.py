"""Which file is whose: a subject's id comes from the name of the file."""

import glob
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from raysel.errors import InputError

PLACEHOLDERS = {"{id}": "[^/]+?", "{sub}": "sub-[^/_]+"}  # BIDS counts its prefix as part of the id


def find_subjects(sources: Iterable[Path], patterns: Sequence[str]) -> dict[str, Path]:
    """Each subject's file, sorted by id. Folders are searched; a file's first pattern counts."""
    expressions = [_expression(pattern) for pattern in patterns]
    found: dict[str, Path] = {}
    for source in sources:
        matches = [
            (match["id"], path)
            for path in _files(source)
            if (match := next(filter(None, (e.search(path.as_posix()) for e in expressions)), None))
        ]
        if not matches:
            raise InputError(
                f"Nothing in {source} is named like {', '.join(patterns)}. "
                "Describe the names with --pattern, such as 'scan_{id}_*'."
            )
        for subject, path in matches:
            if found.setdefault(subject, path) != path:
                raise InputError(
                    f"Subject {subject} has two files: {found[subject]} and {path}. "
                    "Choose one kind with --pattern, such as '{id}_*run-1_*'."
                )
    return dict(sorted(found.items()))


def _files(source: Path) -> list[Path]:
    if not source.exists():
        raise InputError(f"{source} does not exist.")
    # Unlike Path.rglob, this follows linked folders and passes over hidden files.
    inside = glob.glob("**", root_dir=source, recursive=True) if source.is_dir() else [""]
    paths = (source.absolute() / name for name in sorted(inside))
    return [path for path in paths if not path.is_dir()]


def _expression(pattern: str) -> re.Pattern[str]:
    parts = re.split("({id}|{sub})", pattern)
    if len(parts) != 3:
        raise InputError(f"The pattern {pattern!r} must hold {{id}} once.")
    before, after = (re.escape(part).replace(r"\*", "[^/]*") for part in parts[::2])
    return re.compile(f"/{before}(?P<id>{PLACEHOLDERS[parts[1]]}){after}$")
