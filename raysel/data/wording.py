"""Counts and lists in messages."""

from collections.abc import Iterable, Mapping

NAMES_LISTED = 8


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Iterable[str], most: int = NAMES_LISTED) -> str:
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def set_aside_lines(set_aside: Mapping[str, str], most: int = NAMES_LISTED) -> list[str]:
    """A line for each reason, which names at most `most` columns."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    return [
        f"Set aside, {reason} ({len(names):,}): {some(names, most)}"
        for reason, names in by_reason.items()
    ]
