"""Columns that are known only after follow-up, told by their names."""

from collections.abc import Iterator, Sequence

from raysel.data.words.vocabulary import Words, name_words

ENDPOINT, ALONE, TIME, STATUS, FILLER, COMPOUND_TIME, COMPOUND_STATUS = (
    Words("follow_up", name)
    for name in (
        "endpoint",
        "alone",
        "time",
        "status",
        "filler",
        "compound_time",
        "compound_status",
    )
)
UNITS = {unit: Words("time_units", unit) for unit in ("days", "weeks", "months", "years")}
LAST_CONTACT, START, STOP = (Words("follow_up", name) for name in ("contact", "start", "stop"))
VAGUE_TIME = ("t", "length", "duration", "interval")
ANY_OF_THEM = Words("follow_up", "endpoint", "time", "status", "compound_time", "compound_status")


def names_time(name: str) -> bool:
    """Such as OS_months or days_to_death."""
    words = name_words(name).split()
    # Axial_length_OS is the left eye's, and mean_event_duration a sleep study's.
    is_only_that = all(word in ENDPOINT or word in TIME or word in FILLER for word in words)
    has_time = TIME.among(word for word in words if is_only_that or word not in VAGUE_TIME)
    return (ENDPOINT.among(words) and has_time) or COMPOUND_TIME.among(words)


def names_status(name: str) -> bool:
    """Such as OS_event, status or death. ER_status is none."""
    words = name_words(name).split()
    if COMPOUND_STATUS.among(words):
        return True
    is_only_that = all(word in ENDPOINT or word in STATUS or word in FILLER for word in words)
    return is_only_that and (ENDPOINT.among(words) or STATUS.among(words))


def names_endpoint(name: str) -> bool:
    """Such as Recurrence or relapse_status."""
    return names_status(name) and ENDPOINT.among(name_words(name).split())


def is_time_to(name: str) -> bool:
    """Such as days_to_metastasis."""
    words = name_words(name).split() if "to" in name.lower() else []
    return "to" in words[1:-1] and TIME.among(words)


def are_a_pair(time: str, status: str) -> bool:
    """Such as LRC_months and LRC, or time_to_metastasis and metastasis_status."""
    return bool(_stem(time)) and _stem(time) == _stem(status)


def unit_of(name: str) -> str | None:
    """The unit of time that a name states."""
    words = name_words(name).split()
    return next((unit for unit, spellings in UNITS.items() if spellings.among(words)), None)


def _stem(name: str) -> set[str]:
    words = name_words(name).split()
    return {word for word in words if not (word in TIME or word in STATUS or word in FILLER)}


def is_bare_time(name: str) -> bool:
    """Such as time, or time_days."""
    words = name_words(name).split()
    return words not in ([], ["t"], ["year"], ["length"]) and all(word in TIME for word in words)


def has_time_word(name: str) -> bool:
    return TIME.among(word for word in name_words(name).split() if word not in ("t", "length"))


def follow_up_columns(
    names: Sequence[str], outcome_names: Sequence[str], is_event: bool
) -> Iterator[int]:
    """The times to an endpoint, and the columns that say whether one was reached.

    `is_event` says that the outcome is one by its values, whatever its name.
    """
    outcome_words = {word for name in outcome_names for word in name_words(name).split()}
    # Beside an endpoint, a column that is merely called `months` or `status` belongs to it.
    is_endpoint = is_event or any(names_status(name) or names_time(name) for name in outcome_names)
    lowered = [name.lower() for name in names]
    if "time" in lowered and not {"status", "event", "outcome"}.isdisjoint(lowered):
        yield from (at for at, name in enumerate(lowered) if name in ("time", "status", "event"))
    stems = {stem for name in outcome_names for stem in _stem(name)}
    stems = {stem for stem in stems if len(stem) > 2 and not stem.isdigit()}
    statuses, timed = {}, set(outcome_words)
    each = [name_words(name).split() for name in names]
    telling = {word for word in set().union(*each) if word in ANY_OF_THEM}
    for column, (name, words) in enumerate(zip(names, each, strict=True)):
        if telling.isdisjoint(words):
            continue
        if COMPOUND_STATUS.among(words):
            yield column
            continue
        rest = {word for word in words if not (word in TIME or word in FILLER)}
        # Such as conversion_months beside the outcome conversion.
        times_outcome = bool(rest) and rest <= stems and has_time_word(name)
        if names_time(name) or times_outcome or (is_endpoint and is_bare_time(name)):
            timed |= rest
            yield column
        elif names_status(name):
            statuses[column] = words
    for column, words in statuses.items():
        endpoints = [word for word in words if word in ENDPOINT]
        is_plain = ALONE.among(words) or (len(words) > 1 and STATUS.among(words) and endpoints)
        is_bare_status = all(word in STATUS or word in FILLER for word in words)
        has_time = not timed.isdisjoint(endpoints) or (is_endpoint and is_bare_status)
        if is_plain or has_time:
            yield column
