"""What a study works on. NumPy only, so that workers need not import pandas."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from raysel.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """One two-class problem, with no statistic fitted to it yet."""

    X: Floats  # rows x features, C order; NaN is missing and nothing is infinite
    y: Ints  # 1 for the positive class, else 0
    groups: Ints  # each row's patient, numbered from 0 in order of appearance
    features: tuple[str, ...]
    classes: tuple[str, str]  # negative, positive
    target: str = "y"
    sites: tuple[str, ...] | None = None  # each row's site
    # Indicator feature -> (the text column, the value that it marks).
    indicators: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # Text column -> every value that it held, by which a new cohort's coding is checked.
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Column -> why it is no feature, in a few words that columns of a kind share.
    set_aside: Mapping[str, str] = field(default_factory=dict)
    columns_read: int = 0
    notes: tuple[str, ...] = ()  # sentences fit for the report: counts, never ids
    private_notes: tuple[str, ...] = ()  # may name patients, so for the terminal alone
