"""The page above several studies."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from raysel.report.blocks import Hyperlink, Section, Text, table_of
from raysel.report.comparison import remark, size_of
from raysel.report.page import PAGE, write_page
from raysel.report.wording import capitalised, interval, metric_name, number
from raysel.study.result.stored import StoredResult
from raysel.study.result.verdict import Verdict

BACK = Hyperlink("All studies", f"../{PAGE}")
NO_SIGNATURE = {
    Verdict.NO_SIGNAL: "none that is reliable",
    Verdict.ADDS_NOTHING: "none that adds to the clinical variables",
    Verdict.UNTESTED: "none: too many gaps in the clinical variables",
}


def write_overview(name: str, studies: Mapping[Path, StoredResult], folder: Path) -> None:
    """`studies` are by their own folders, which lie in `folder`."""
    results = list(studies.values())
    links = [
        Hyperlink(result.name, f"{quote(path.name)}/{PAGE}") for path, result in studies.items()
    ]
    metrics = [capitalised(metric_name(result)) for result in results]
    alike = len(set(metrics)) == 1
    metric = metrics[0] if alike else "Performance"
    table = table_of(
        "studies",
        "Each study's answer",
        {
            "<Study": links,
            "Patients": [f"{result.n_patients:,}" for result in results],
            "<Measure": [] if alike else metrics,
            f"{metric} (95% interval)": [interval(result.performance) for result in results],
            "Stability": [number(result.stability.value) for result in results],
            "<Top method": [result.best or "" for result in results],
            "<Signature": list(map(_signature, results)),
        },
        "Each figure is corrected for the choice of method within its study. Picking the best of "
        "these studies is a further choice, which is not corrected for.",
    )
    rows = [
        (link, result, row)
        for link, result in zip(links, results, strict=True)
        for row in result.summary.to_dict("records")
    ]
    methods = table_of(
        "methods",
        "Every method in every study",
        {
            "<Study": [link for link, _, _ in rows],
            "<Method": [row["method"] for _, _, row in rows],
            "Features": [size_of(row) for _, _, row in rows],
            f"{metric} in the trials": [number(row[result.metric]) for _, result, row in rows],
            "Stability in the trials": [number(row["stability"]) for _, _, row in rows],
            "<Note": [remark(result, row) for _, result, row in rows],
        },
        "These means are not corrected for the choice of a winner, so quote the first table.",
    )
    found = sum(result.has_signature for result in results)
    opening = Text(f"{found} of {len(results)} studies found a signature.")
    write_page(name, [Section("Studies", [opening, table, methods._replace(folded=True)])], folder)


def _signature(result: StoredResult) -> str:
    if not result.has_signature:
        return NO_SIGNATURE[result.verdict]
    return f"{len(result.features):,} kept, {len(result.confirmed):,} confirmed"
