"""A result in the terminal: the best few methods, the features, and last the answer."""

from collections.abc import Sequence

from raysel.cli.terminal import say, show_table
from raysel.report import external_text
from raysel.report.answer import answer, caveats
from raysel.report.comparison import remark, size_of
from raysel.report.signature import role
from raysel.report.wording import counted, metric_name, number, short
from raysel.study.result.stored import StoredResult
from raysel.validation.external import External

MOST_METHODS, MOST_REFERENCES, MOST_FAILURES = 5, 3, 3
MOST_FEATURES, MOST_PARTS, LONGEST_NAME = 20, 5, 44


def show_result(result: StoredResult) -> None:
    _show_methods(result)
    steps = [
        (step.stage, number(step.inner_score), short(", ".join(step.features)))
        for step in result.path
    ]
    show_table(("<search path", "inner score (optimistic)", "<features"), steps)
    if result.has_signature:
        _show_features(result)
        for kind, parts in (("region", result.regions), ("gene", result.genes)):
            rows = [(short(p.name), f"{p.frequency:.0%}", f"{p.adjusted_p:.2g}") for p in parts]
            show_table((f"<{kind}", "chosen", "adjusted p"), rows[:MOST_PARTS])
    say()
    show_answer(result)


def show_answer(result: StoredResult) -> None:
    for sentence in answer(result):
        say(sentence, style="bold")
    for sentence in caveats(result):
        say(sentence)


def show_validation(result: StoredResult, cohorts: Sequence[External]) -> None:
    header, rows = external_text.measures_table(cohorts)
    show_table([f"<{short(name.removeprefix('<'), 24)}" for name in header], rows)
    for cohort in cohorts:
        say(f"\n{external_text.headline(result, cohort)}", style="bold")
        for sentence in external_text.findings(result, cohort):
            say(sentence)
    say(f"\n{external_text.expectation(result)}")


def _show_methods(result: StoredResult) -> None:
    """The best without their twins, the paper's pick, the references, and what went wrong."""
    summary = result.summary
    picked = summary["method"].isin([result.best, result.paper_pick])
    scored, reference = summary[result.metric].notna(), summary["status"] == "reference"
    competed = scored & ~reference & (summary["twin_of"] == "")
    shown = picked.copy()
    for kind, most in (
        (competed, MOST_METHODS),
        (reference, MOST_REFERENCES),
        (~scored, MOST_FAILURES),
    ):
        shown |= kind & (kind.cumsum() <= most)
    rows = [
        (
            short(row["method"], LONGEST_NAME),
            number(row[result.metric]),
            number(row["stability"]),
            size_of(row),
            remark(result, row),
        )
        for row in summary[shown].to_dict("records")
    ]
    show_table(("<method", f"mean {metric_name(result)}", "stability", "features", "<"), rows)
    if hidden := int((~shown).sum()):
        failures = int((~shown & ~scored).sum())
        failed = f", of which {failures:,} did not finish" if failures else ""
        say(f"The report has {counted(hidden, 'more method')}{failed}.")


def _show_features(result: StoredResult) -> None:
    rows = [
        (
            short(feature.name),
            role(result, feature),
            f"{feature.frequency:.0%}",
            len(feature.near_copies) or "",
        )
        for feature in result.signature[:MOST_FEATURES]
    ]
    show_table(("<feature", "<", "chosen", "near-copies"), rows)
    if hidden := len(result.features) - len(rows):
        say(f"model.json has {counted(hidden, 'more feature')}.")
