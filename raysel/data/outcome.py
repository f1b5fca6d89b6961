"""From the outcome column to the pairs of classes to compare."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import combinations

import numpy as np

from raysel.data.cells import NO_NUMBER, Texts, as_levels, folded
from raysel.data.reading import Reading
from raysel.errors import InputError, suggestion

MAX_CLASSES = 10
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.I)
NEGATIVE = re.compile(
    r"(healthy|normal)?(controls?)?|ctrl?|ctl|con|hcs?|h|nc|cn|cu|nl|td|tdc|benign|b|no|n|false"
    r"|neg(ative)?|-|.*\w-|none|absent|low.*|alive|wt|wild-?type|stable|lgg|no[nt]?[-_].+|non.+"
)


def as_labels(texts: Texts) -> Texts:
    """One spelling for each class: 1.0 is 1, and ' ad' is 'AD'."""
    distinct = set(texts)
    numbers = {text: _number(text) for text in distinct if text.lower() not in NO_NUMBER}
    if len(numbers) < 2 or None in numbers.values():
        return as_levels(texts)
    spelling = {text: f"{number:.15g}" for text, number in numbers.items()}
    return np.array([spelling.get(text, "") for text in texts], dtype=object)


def same_label(label: str, other: str) -> bool:
    number = _number(label)
    return folded(label) == folded(other) or (number is not None and number == _number(other))


def contrasts(labels: Texts, target: str, reading: Reading) -> list[tuple[str, str]]:
    """Each pair of classes to compare, as (negative, positive)."""
    counts = Counter(labels[labels != ""])
    if len(counts) < 2:
        found = f"only one class, {next(iter(counts))!r}" if counts else "no values"
        raise InputError(f"The outcome {target!r} has {found}. A study needs two classes.")
    if reading.classes:
        order = [_class(name, counts, target) for name in reversed(reading.classes)]
        if len(set(order)) < max(2, len(order)):
            raise InputError("--classes takes two or more different classes, such as AD,HC.")
    else:
        _refuse_continuous(counts, target)
        order = sorted(counts, key=lambda label: _positiveness(label, counts))
    if reading.positive is not None:
        positive = _class(reading.positive, order, target)
        order.sort(key=lambda label: label == positive)
    return list(combinations(order, 2))


def _number(label: str) -> float | None:
    return float(label.replace(",", ".")) + 0.0 if NUMBER.fullmatch(label) else None


def _positiveness(label: str, classes: Collection[str]) -> tuple[bool, float, str]:
    key = folded(label)
    if key == "b" and "m" not in map(folded, classes):  # benign only beside malignant
        return True, 0, key
    denies = any(key in (f"no{other}", f"not{other}") for other in map(folded, classes))
    return not (denies or NEGATIVE.fullmatch(key)), _number(label) or 0, key


def _class(name: str, classes: Collection[str], target: str) -> str:
    for label in classes:
        if same_label(name, label):
            return label
    known = ", ".join(map(repr, sorted(classes)[:MAX_CLASSES]))
    raise InputError(
        f"{name!r} is not among the classes of {target!r}: {known}.{suggestion(name, classes)}"
    )


def _refuse_continuous(counts: Counter[str], target: str) -> None:
    numeric = all(_number(label) is not None for label in counts)
    scattered = numeric and len(counts) > max(3, counts.total() / 3)
    if scattered or len(counts) > MAX_CLASSES:
        raise InputError(
            f"The outcome {target!r} has {len(counts):,} different values"
            + (", so it looks continuous" * numeric)
            + ". raysel compares classes: name a column of classes, or pick two with --classes."
        )
