"""What the reader finds out, as data. `sentences.py` words it, and no code reads the words."""

from collections.abc import Mapping
from enum import StrEnum, auto
from typing import Any, NamedTuple


class Code(StrEnum):
    # Why a column is no feature. Of several reasons, the first here stands.
    # By a flag:
    OUTCOME = auto()
    EVENT = auto()
    GROUP = auto()
    SITE = auto()
    CLINICAL = auto()
    ADJUSTED_FOR = auto()
    DROPPED = auto()
    # By the file's format:
    TOOL_FIELD = auto()
    FILE_NAME = auto()
    SEGMENT = auto()
    SAMPLE_ANNOTATION = auto()
    REPEATING_FORM = auto()
    DATE = auto()
    # By its name, where its values bear that out:
    NAMES_SITE = auto()
    ID = auto()
    ROW_NUMBER = auto()
    NO_NAME = auto()
    INDEX = auto()
    FOLLOW_UP = auto()
    # By its values alone:
    EMPTY = auto()
    MOSTLY_EMPTY = auto()
    ONE_CLASS_ONLY = auto()
    SPOILED_NUMBERS = auto()
    CONSTANT_TEXT = auto()
    FREE_TEXT = auto()
    RECODES = auto()
    NEARLY_RECODES = auto()
    NAMES_ROW = auto()
    LOW_ICC = auto()

    # Files and their layouts.
    SIMULATED = auto()
    GUESSED_ENCODING = auto()
    FOOTER = auto()
    UNREAD_ARRAYS = auto()
    STACKED_STRUCTS = auto()
    SERIES_MATRIX = auto()
    PROTEIN_GROUPS = auto()
    TURNED = auto()
    WIDENED = auto()
    UNREAD_VALUES = auto()
    REPLICATES = auto()
    EVENTS_COMBINED = auto()
    EVENTS_KEPT = auto()
    FORMS_LEFT_OUT = auto()
    STACKED = auto()
    MATCHED = auto()
    MATCHED_WITHOUT_AFFIX = auto()
    UNMATCHED = auto()

    # Cells.
    MISSING_CODE = auto()
    POSSIBLE_CAP = auto()
    UNIT = auto()
    BELOW_LIMIT = auto()
    ABOVE_LIMIT = auto()
    GUESSED_LIMIT = auto()

    # Patients.
    SAME_ID = auto()
    EMPTY_IDS = auto()
    NUMBERED_APART = auto()
    FILE_IS_PATIENT = auto()
    SAME_STEM = auto()
    SAME_VALUE = auto()
    CLOSE_ROWS = auto()
    REPEATS = auto()
    MAY_BE_SITES = auto()
    EXACT_COPIES = auto()

    # The outcome.
    NO_OUTCOME = auto()
    NO_FEATURES = auto()
    OTHER_OUTCOMES = auto()
    GUESSED_POSITIVE = auto()
    GUESSED_EVENT = auto()
    TIMES_COMPLETED = auto()
    UNEVEN_TIMES = auto()
    CENSORED_AT_CODE = auto()
    INTERVALS_JOINED = auto()
    INHERITED_NAME = auto()
    SEPARATES_CLASSES = auto()
    GIVES_OUTCOME = auto()
    COVARIATE_IS_OUTCOME = auto()
    SURVIVAL_HINT = auto()
    SORTED_BY = auto()

    # Repeat readings.
    RETESTED = auto()
    UNTESTED = auto()

    # A frozen model's new patients.
    UNCHECKED_UNIT = auto()
    NEW_LEVELS = auto()
    SUBSTAGES = auto()
    NO_PREDICTION = auto()
    GAPS = auto()
    NO_NEW_OUTCOME = auto()
    NO_KNOWN_CLASS = auto()


class Finding(NamedTuple):
    code: Code
    columns: tuple[str, ...]
    evidence: Mapping[str, Any]


def found(code: Code, *columns: str, **evidence: Any) -> Finding:
    return Finding(code, columns, evidence)
