"""What only the user can settle."""

from collections.abc import Sequence

import numpy as np

from raysel.data.findings import Code, found
from raysel.data.schema import endpoints, leaks
from raysel.data.schema.schema import Column, OutcomeColumns
from raysel.data.schema.view import Findings, View
from raysel.data.words import follow_up, labels
from raysel.data.words.vocabulary import name_words


def column_checks(view: View, columns: Sequence[Column]) -> Findings:
    """`columns` are all those of the view's table."""
    if (outcome := view.outcome) is None:
        return

    def features_among(places: Sequence[int]) -> list[str]:
        return [columns[at].name for at in places if columns[at].reason is None]

    if perfect := features_among(leaks.perfect_measurements(view)):
        yield found(Code.SEPARATES_CLASSES if outcome.classes else Code.GIVES_OUTCOME, *perfect)
    set_aside = [column for column in columns if column.reason]
    if near := [column.name for column in set_aside if column.code is Code.NEARLY_RECODES]:
        yield found(Code.NEARLY_RECODES, *near)
    if outcome.kind == "classes":
        late = [column for column in set_aside if column.code is Code.FOLLOW_UP]
        yield from _survival_hint(view, outcome, late)
    if rising := features_among(np.flatnonzero(view.table.profile.row_numbers).tolist()):
        yield found(Code.SORTED_BY, *rising)


def covariate_checks(view: View, column: Column) -> Findings:
    outcome = view.outcome
    if outcome and outcome.classes and leaks.recode(view.values(column.position), outcome.y):
        yield found(Code.COVARIATE_IS_OUTCOME, column.name)


def _survival_hint(view: View, outcome: OutcomeColumns, late: Sequence[Column]) -> Findings:
    times = [column for column in late if endpoints.holds_times(view, column.position)]
    if not times:
        return
    words = set(name_words(outcome.name).split())

    def fit(time: Column) -> tuple[int, bool]:
        is_beside = any(abs(time.position - at) == 1 for at in view.outcome_columns)
        return len(words & set(name_words(time.name).split())), is_beside

    is_status = follow_up.names_status(outcome.name) or labels.name_an_event(outcome.classes)
    event = repr(outcome.name) if is_status else "COLUMN"
    yield found(Code.SURVIVAL_HINT, time=max(times, key=fit).name, event=event)
