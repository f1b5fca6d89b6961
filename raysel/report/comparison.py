"""The report's tables across methods."""

import math
from collections.abc import Iterator
from typing import Any

from raysel.report.blocks import PageTable, table_of
from raysel.report.presentation import presentation_of
from raysel.report.wording import (
    capitalised,
    interval,
    metric_name,
    number,
    p_value,
    those_that_hold,
)
from raysel.study.result.stored import StoredResult

Row = dict[Any, Any]


def remark(result: StoredResult, row: Row) -> str:
    remarks = those_that_hold(
        {
            "winner" if result.has_signature else "top": row["method"] == result.best,
            "the paper's pick": row["method"] == result.paper_pick,
        }
    )
    if row["status"] != "ok":
        remarks.append(": ".join(filter(None, (row["status"], row["reason"]))))
    elif row["twin_of"]:
        remarks.append(f"twin of {row['twin_of']}")
    return ", ".join(remarks)


def size_of(row: Row) -> str:
    count = row["n_features"]
    return number(count, ",.0f" if count % 1 == 0 or count >= 100 else ".1f")


def methods_table(result: StoredResult) -> PageTable:
    rows, metric = result.summary.to_dict("records"), metric_name(result)
    columns = {
        "<Method": [row["method"] for row in rows],
        "Features": list(map(size_of, rows)),
        f"Mean {metric}": [number(row[result.metric]) for row in rows],
        "Stability": [number(row["stability"]) for row in rows],
        "Product": [number(row["score"]) for row in rows],
        "Stability if near-copies count as one": [
            number(row["stability_correlation_aware"]) for row in rows
        ],
        "<Note": [remark(result, row) for row in rows],
    }
    note = " ".join(
        [
            *_reconciled(result),
            "Twins chose the same features in every trial. summary.csv has each method's "
            "intervals.",
        ]
    )
    marked = [place for place, row in enumerate(rows) if row["method"] == result.best]
    return table_of("methods", "Every method, in the trials", columns, note, marked)


def _reconciled(result: StoredResult) -> Iterator[str]:
    """Why the winner's row may differ from the answer."""
    if not result.best:
        return
    row = result.row()
    for name, mean, quoted in (
        (metric_name(result), row[result.metric], result.performance.value),
        ("stability", row["stability"], result.stability.value),
    ):
        if not math.isnan(mean) and number(mean) != number(quoted):
            yield (
                f"Being chosen flatters the top method's {name}: {number(mean)} here becomes the "
                f"answer's {number(quoted)}, which is the one to quote."
            )


def tests_table(result: StoredResult) -> PageTable:
    rivals, metric = result.comparisons, metric_name(result)
    columns = {
        "<Method": [rival.method for rival in rivals],
        f"{capitalised(metric)} (95% interval)": [
            interval(rival.lead, "+z.3f") for rival in rivals
        ],
        "Corrected p": [p_value(rival.p) for rival in rivals],
        "Stability": [number(-rival.stability_difference, "+z.3f") for rival in rivals],
        "Corrected p of stability": [p_value(rival.stability_p) for rival in rivals],
    }
    note = (
        f"Above 0, the method beats {result.best}. The {metric} is compared by the paired "
        "corrected "
        "resampled t test, and stability by Nogueira's test, which speaks of these patients only. "
        "p is Holm-corrected for the rows of this table, and the intervals are not."
    )
    return table_of("comparisons", f"Other methods, less {result.best}", columns, note)


def details_table(result: StoredResult) -> PageTable:
    known = result.summary.dropna(subset=[result.metric])
    rows, columns = known.to_dict("records"), {"<Method": list(known["method"])}
    for name in known.filter(like="_test_set_"):
        heading = f"{metric_name(result)}, test set {str(name).rpartition('_')[2]}"
        columns[capitalised(heading)] = [number(row[name]) for row in rows]
    for name, label in result.outcome_type.detail_names.items():
        if name in known:
            form = presentation_of(result).detail_format(name, known[name].median())
            columns[label] = [
                f"{number(row[name], form)} ± {number(row[name + '_sd'], form)}" for row in rows
            ]
    columns["p"] = [p_value(row["p_value"]) for row in rows]
    note = (
        "Mean ± standard deviation over the trials. p tests a method's held-out scores against "
        "chance, one trial at a time. So it is conservative beside the answer's interval."
    )
    table = table_of("details", "Every method's further figures", columns, note)
    return table._replace(folded=True)
