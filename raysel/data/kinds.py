"""Whether an outcome's values are classes or a measurement: one rule for studies and selectors."""

from typing import Literal

from raysel.arrays import Floats

MAX_CLASSES = 10  # unless the user says that they are classes
ALWAYS_CLASSES = 3  # values, however few the rows
FEWEST_ROWS_EACH = 3  # on average
HIGHEST_CODE = 20


def are_scattered(values: int, rows: int) -> bool:
    """Whether so many different values are too many to be taken for classes."""
    return values > min(MAX_CLASSES, max(ALWAYS_CLASSES, rows / FEWEST_ROWS_EACH))


def kind_of_numbers(distinct: Floats, rows: int) -> Literal["classes", "continuous"] | None:
    """None for small whole numbers, which may be a score as well as the codes of many classes."""
    if not are_scattered(len(distinct), rows):
        return "classes"
    are_codes = (distinct % 1 == 0).all() and distinct.min() >= 0 and distinct.max() <= HIGHEST_CODE
    return None if are_codes else "continuous"
