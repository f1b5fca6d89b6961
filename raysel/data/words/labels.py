"""What labels mean: which class is the positive one, and which values are events."""

import re
from collections.abc import Collection, Mapping

from raysel.data.io.cells import folded, label_number, same_label
from raysel.data.wording import some
from raysel.data.words.vocabulary import VOCABULARY, Words, name_words
from raysel.errors import InputError, suggestion

NEGATIVE, POSITIVE, EVENT, NO_EVENT, REVERSED = (
    *(Words("labels", name) for name in ("negative", "positive", "event", "no_event")),
    Words("follow_up", "reversed"),
)
ABSENCE, STATUS = Words("follow_up", "absence"), Words("follow_up", "status")
R_STATUS = {"1": False, "2": True}  # as R's survival package has it
DENIALS = VOCABULARY["labels"]["denial"].split()
PAIRS = {tuple(pair.split()) for pair in VOCABULARY["labels"]["pairs"]}
STAGE_ZERO = re.compile(r"[a-z]{1,3}0")  # N0, pN0, M0
YES_OR_NO = {
    word: answer == "yes"
    for answer in ("yes", "no")
    for word in VOCABULARY["labels"][answer].split()
}


def in_order(classes: Collection[str]) -> list[str]:
    """From the most plainly negative class to the most plainly positive."""

    def rank(label: str) -> tuple[int, float, str]:
        wins = sum(_more_positive(label, other) for other in classes)
        return wins, label_number(label) or 0, folded(label)

    return sorted(classes, key=rank)


def is_plain(negative: str, positive: str) -> bool:
    """Whether the wording says which of two classes is positive."""
    return _more_positive(positive, negative) > 0


def find_class(name: str, classes: Collection[str], column: str) -> str:
    for label in classes:
        if same_label(name, label):
            return label
    known = some(map(repr, sorted(classes)), 10)
    raise InputError(
        f"{name!r} is not among the classes of {column!r}: {known}.{suggestion(name, classes)}"
    )


def name_an_event(classes: Collection[str]) -> bool:
    """Whether classes are such as dead and alive."""
    return any(map(_names_event, classes))


def names_an_event(column: str) -> bool:
    """Such as died, or OS_event."""
    return EVENT.among(name_words(column).split())


def is_code(value: str) -> bool:
    """Such as 1 or yes, whose meaning depends on its column."""
    return label_number(value) is not None or folded(value) in YES_OR_NO


def means_yes(value: str) -> bool:
    return YES_OR_NO.get(folded(value), True)


def event_coding(
    values: Collection[str], column: str, value_labels: Mapping[str, str]
) -> dict[str, bool]:
    """Whether each value of an event column is an event, by its wording or else by its code."""
    words = name_words(column).split()
    # In progression_free_event, "free" belongs to the endpoint's name.
    deciding = [word for word in words if not (word.endswith("free") and words[-1] == "event")]
    is_reversible = REVERSED.among(words) or ABSENCE.among(deciding)
    is_reversible |= "survival" in words and not (STATUS.among(words) or EVENT.among(words))
    coding = {value: _names_event(value) for value in sorted(values)}
    coding |= {value: None for value in coding if not coding[value] and _affirms(value, words)}
    if is_reversible and len(values) == 2 and set(coding.values()) == {None}:
        raise InputError(
            f"In a column called {column!r}, {max(values)!r} could mean an event or its absence. "
            "Name the event's value with --positive."
        )
    if not is_reversible:
        flags = R_STATUS if set(values) == set(R_STATUS) else YES_OR_NO
        coding = {
            v: flags.get(folded(v)) if known is None else known for v, known in coding.items()
        }
    by_code = {folded(label): YES_OR_NO.get(code) for code, label in value_labels.items()}
    coded = {value: by_code.get(folded(value)) for value in coding}
    meanings = set(coding.values())
    if None in meanings and None not in coded.values() and not is_reversible:
        # Where wording and codes disagree, neither is trusted.
        coding = coded if all(coding[v] in (None, coded[v]) for v in coding) else coding
    elif len(values) == len(meanings) == 2 and all(label_number(v) is None for v in values):
        other = True not in meanings  # such as censored and transplant
        coding = {value: other if known is None else known for value, known in coding.items()}
    if None in coding.values() or (len(values) > 1 and all(coding.values())):
        several = ", or several, as in --positive A,B" if len(values) > 2 else ""
        raise InputError(
            f"It is not plain which values of {column!r} are events: "
            f"{some(map(repr, coding))}. Name the event's value with --positive{several}."
        )
    return {value: bool(is_event) for value, is_event in coding.items()}


def _affirms(value: str, column_words: list[str]) -> bool:
    """Whether a label has the event that its column is named after: alive with recurrence."""
    words = name_words(value).split()
    return EVENT.among(set(words) & set(column_words)) and not ABSENCE.among(words)


def _names_event(value: str) -> bool | None:
    words = name_words(value).split()
    is_denied = any(word in ("no", "not", "non", "never", "without") for word in words) or (
        value.startswith(tuple(denial for denial in DENIALS if not denial.isascii()))
    )
    if EVENT.among(words[:1]) and not NO_EVENT.among(words[1:2]) and not value.startswith("non"):
        return not value.startswith(("无", "未", "非"))  # dead with no disease is still dead
    if NO_EVENT.among(words) or words[:1] == ["lost"]:  # to follow-up, unlike "graft lost"
        return is_denied and words[0] in ("not", "non")
    if EVENT.among(words):
        return not is_denied
    return None


def _more_positive(label: str, other: str) -> int:
    """1 if the wording makes `label` the positive one, -1 if `other`, and 0 if it is silent."""
    keys = folded(label), folded(other)
    for sign, (high, low) in ((1, keys), (-1, keys[::-1])):
        if (low, high) in PAIRS or (low, high) == ("-1", "1"):
            return sign
    difference = _polarity(label, other) - _polarity(other, label)
    return (difference > 0) - (difference < 0)


def _polarity(label: str, other: str) -> int:
    key, words = folded(label), name_words(label).split()
    if key == "b" or (len(words) > 1 and key[-1] not in "+-"):  # a letter in "group B" says nothing
        words = [word for word in words if len(word) > 1 or not word.isascii()]
    bare, other_bare = ("".join(name_words(text).split()) for text in (label, other))
    denies_other = len(other_bare) > 1 and any(bare == denial + other_bare for denial in DENIALS)
    if denies_other:  # unmethylated is negative, but abnormal and unhealthy are not
        return 1 if _polarity(other, "") < 0 else -1
    if key.endswith("+"):
        return 1
    if key.endswith("-") or key == "0" or STAGE_ZERO.fullmatch(key) or NEGATIVE.among(words):
        return -1
    return int(POSITIVE.among(words) or EVENT.among(words))
