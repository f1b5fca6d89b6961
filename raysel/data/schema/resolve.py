"""What each column is. A flag overrules the format, that a name, and a name the statistics."""

from collections.abc import Callable, Collection, Mapping, Sequence

from raysel.data.findings import Code, Finding
from raysel.data.io.cells import are_dates
from raysel.data.profile import MAX_LEVELS
from raysel.data.schema import detectors, endpoints, leaks
from raysel.data.schema.schema import Column
from raysel.data.schema.view import Findings, View
from raysel.errors import InputError

Detector = Callable[[View], Findings]

DETECTORS: tuple[Detector, ...] = (
    detectors.by_format,
    detectors.by_name,
    endpoints.follow_up_columns,
    detectors.empty,
    detectors.by_gaps,
    detectors.row_numbers,
    detectors.unfit_text,
    leaks.by_value,
    detectors.row_names,
)
WITHOUT_GUESSING: tuple[Detector, ...] = (detectors.empty,)
RANKS = {code: rank for rank, code in enumerate(Code)}
MOST_LEVELS, PATIENTS_A_LEVEL = 50, 5  # of a text column that the user asks for


def judged_columns(
    view: View, flagged: Mapping[int, Code], forced: Collection[int], detect: Sequence[Detector]
) -> list[Column]:
    """Every column of a table. The `flagged` have their role, and the `forced` are features."""
    names = view.source.names
    strongest: dict[str, Finding] = {}
    findings = [finding for detector in detect for finding in detector(view)]
    for finding in sorted(findings, key=lambda finding: RANKS[finding.code]):
        strongest.setdefault(finding.columns[0], finding)
    for column in forced:
        strongest.pop(names[column], None)
    strongest |= {names[column]: view.found(code, column) for column, code in flagged.items()}

    columns = [Column(name, view.source, at, strongest.get(name)) for at, name in enumerate(names)]
    for at in view.worded:
        if columns[at].code is Code.SPOILED_NUMBERS:
            view.table.refuse_words(at, view.rows, f", or add --drop {names[at]!r}")
        if columns[at].reason is None:
            levels = usable_levels(view, at, "--feature") if at in forced else view.levels(at)
            columns[at] = columns[at]._replace(levels=levels)
    return columns


def usable_levels(view: View, column: int, flag: str) -> tuple[str, ...]:
    """The values of a text column that the user asked for, if they can be a category."""
    if not (levels := view.levels(column)):
        return ()
    name, patients = view.table.names[column], view.patient_count
    if are_dates(view.texts(column)):
        raise InputError(f"{flag} cannot take {name!r}: it holds dates. Give it as a number.")
    if detectors.holds_spoiled_numbers(view, column):
        view.table.refuse_words(column, view.rows)
    most = min(MOST_LEVELS, max(MAX_LEVELS, patients // PATIENTS_A_LEVEL), max(2, patients // 2))
    if len(levels) > most:
        raise InputError(
            f"{flag} cannot take {name!r}: with {len(levels)} different words, it is an id or "
            f"free text and no category. Merge them into at most {most}."
        )
    return levels
