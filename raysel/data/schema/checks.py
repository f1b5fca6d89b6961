"""What only the user can settle, as sentences that the answer repeats."""

from collections.abc import Iterator, Sequence

import numpy as np

from raysel.data.schema import leaks
from raysel.data.schema.schema import Column, OutcomeColumns, Role
from raysel.data.schema.view import View
from raysel.data.wording import some
from raysel.data.words import follow_up

NAMES_SHOWN = 4


def column_checks(view: View, columns: Sequence[Column]) -> Iterator[str]:
    """`columns` are all those of the view's table."""
    if (outcome := view.outcome) is None:
        return
    is_feature = np.array([column.role is Role.FEATURE for column in columns])
    if perfect := [columns[at].name for at in leaks.perfect_measurements(view, is_feature)]:
        does = "separates the classes perfectly" if outcome.classes else "all but gives the outcome"
        subject = (
            f"{perfect[0]} alone" if len(perfect) == 1 else f"Each of {some(perfect, NAMES_SHOWN)}"
        )
        yield (
            f"{subject} {does}. Check that it was measured before the outcome was known, and that "
            "the outcome was not defined by it; if not, leave it out with --drop."
        )
    if near := [column.name for column in columns if column.reason == leaks.NEARLY_RECODES]:
        yield (
            f"Set aside, for equalling the outcome in nearly every row: {some(near, NAMES_SHOWN)}. "
            "If that is a real predictor, known before the outcome, add it with --feature."
        )
    late = [column for column in columns if column.reason == leaks.FOLLOW_UP]
    if late and outcome.kind == "classes":
        yield from _survival_hint(view, outcome, late)
    rising = [
        columns[at].name for at in np.flatnonzero(is_feature & view.part.row_numbers).tolist()
    ]
    if rising:
        yield (
            f"The rows are sorted by {some(rising, NAMES_SHOWN)}, which was kept as a measurement. "
            "If it only numbers the patients, leave it out with --drop."
        )


def covariate_checks(view: View, column: Column) -> Iterator[str]:
    outcome = view.outcome
    if outcome and outcome.classes and leaks.recode(view.values(column.position), outcome.y):
        yield f"{column.name} all but equals the outcome, so no feature can add to it."


def _survival_hint(view: View, outcome: OutcomeColumns, late: Sequence[Column]) -> Iterator[str]:
    times = [own for own in late if not own.levels and len(set(view.texts(own.position))) > 6]
    if not times:
        return
    words = set(outcome.name.lower().replace(".", "_").split("_"))
    time = max(
        times, key=lambda own: len(words & set(own.name.lower().replace(".", "_").split("_")))
    )
    event = repr(outcome.name) if follow_up.names_status(outcome.name) else "COLUMN"
    yield (
        f"{time.name} is a follow-up time, so it is no feature. If the outcome is an event that "
        "some patients were not followed long enough to have, run a survival study: "
        f"--target {time.name!r} --event {event}."
    )
