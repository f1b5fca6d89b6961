"""Counts and lists in messages."""

from collections.abc import Iterable, Mapping


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(items: Iterable[str], most: int = 8) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" * (len(listed) > most))


def set_aside_lines(set_aside: Mapping[str, str], most: int = 8) -> list[str]:
    """A line for each reason, which names at most `most` columns."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in set_aside.items():
        by_reason.setdefault(reason, []).append(name)
    return [
        f"Set aside, {reason} ({len(names):,}): {some(names, most)}"
        for reason, names in by_reason.items()
    ]
