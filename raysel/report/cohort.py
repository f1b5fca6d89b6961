"""The report's account of the patients and the columns."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from raysel.report.blocks import Block, PageTable, Text
from raysel.report.presentation import presentation_of
from raysel.report.wording import NOTHING, form_for, number
from raysel.study.result.entries import Characteristic, Description
from raysel.study.result.stored import StoredResult

NOTE = (
    "Median (quartiles), or number (share). Each percentile is the mean of four neighbouring "
    "patients, so that no one's own value is shown."
)
SEVERAL_ROWS = (
    "In a median, a patient's rows count once, by their mean. A variable's numbers are of rows."
)


def cohort_section(result: StoredResult) -> Iterator[Block]:
    if cohort := result.cohort:
        names = map(presentation_of(result).group_name, cohort.groups[1:])
        columns = [(name, cohort, place) for place, name in enumerate(["All", *names])]
        hidden = () if result.has_signature else result.features
        yield cohort_table("The cohort", columns, hidden)
    yield Text(sample_size(result))
    rows = [("Columns read, with the outcome", result.columns_read)]
    rows += [(f"Set aside: {why}", n) for why, n in Counter(result.set_aside.values()).items()]
    rows.append(("Features offered, with any indicators made from text", result.n_features))
    if result.best:
        ever = int((result.frequencies["method"] == result.best).sum())
        rows.append((f"Chosen by {result.best} in any trial", ever))
    if result.has_signature:
        rows += [("In the signature", len(result.features)), ("Confirmed", len(result.confirmed))]
    counts = [(step, f"{count:,}") for step, count in rows]
    yield PageTable("columns", "From columns to signature", ("<Step", "Number"), counts)
    if result.notes:
        yield Text(" ".join(result.notes))


def cohort_table(
    title: str,
    columns: Sequence[tuple[str, Description, int]],
    hidden: Sequence[str] = (),
    group_names: Mapping[str, str] | None = None,
) -> PageTable:
    """A column is a heading, and a place among a description's groups."""
    rows = [["Patients", *(f"{cohort.patients[at]:,}" for _, cohort, at in columns)]]
    repeated = any(cohort.rows != cohort.patients for _, cohort, _ in columns)
    if repeated:
        rows.append(["Rows", *(f"{cohort.rows[at]:,}" for _, cohort, at in columns)])
    if not any(at for _, _, at in columns):  # whole cohorts, so their groups are rows
        for place, name in list(enumerate(columns[0][1].groups))[1:]:
            cells = [_share(cohort.patients[place], cohort.patients[0]) for _, cohort, _ in columns]
            rows.append([(group_names or {}).get(name, name), *cells])
    if not all(math.isnan(cohort.follow_up) for _, cohort, _ in columns):
        cells = ["" if at else number(cohort.follow_up, ",g") for _, cohort, at in columns]
        rows.append(["Median follow-up (reverse Kaplan-Meier)", *cells])
    by_name = [{c.name: c for c in cohort.characteristics} for _, cohort, _ in columns]
    for name in by_name[-1]:
        if name in hidden:
            continue
        found = [
            (known.get(name), cohort, at)
            for known, (_, cohort, at) in zip(by_name, columns, strict=True)
        ]
        form = _form([known for known, _, _ in found if known])
        codes = by_name[-1][name].codes
        label = f"{name}={codes[1]}" if codes and "=" not in name else name
        rows.append([label, *(_cell(known, at, form) for known, _, at in found)])
        gaps = [cohort.rows[at] - known.known[at] if known else 0 for known, cohort, at in found]
        if any(gaps):
            rows.append([f"{name}: missing", *(f"{count:,}" for count in gaps)])
    note = f"{NOTE} {SEVERAL_ROWS}" if repeated else NOTE
    return PageTable("cohort", title, ["<", *(heading for heading, _, _ in columns)], rows, note)


def sample_size(result: StoredResult) -> str:
    carriers = presentation_of(result).sample_size()
    ratios = f"{result.events / result.n_features:.2g} for each feature offered"
    if result.has_signature:
        ratios += f", and {result.events / len(result.features):.1f} for each feature kept"
    return (
        f"{carriers}: {ratios}. A trial trained on {result.train_rows:,.0f} rows and tested on "
        f"{result.test_rows:,.0f}, on average."
    )


def _form(characteristics: Sequence[Characteristic]) -> str:
    """Digits enough for the spread between patients."""
    overall = next(
        (variable.percentiles[0] for variable in characteristics if variable.percentiles), [0] * 5
    )
    return form_for(overall[3] - overall[1] or overall[4] - overall[0])


def _cell(known: Characteristic | None, place: int, form: str) -> str:
    if known is None:
        return NOTHING
    if known.counts:
        return _share(known.counts[place], known.known[place])
    _, low, median, high, _ = known.percentiles[place]
    return NOTHING if math.isnan(median) else f"{median:{form}} ({low:{form}} to {high:{form}})"


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.0%})" if total else NOTHING
