"""A result in the terminal."""

from collections.abc import Sequence

from raysel.api.results import Result, Results
from raysel.cli.terminal import say, show_table
from raysel.report.answer import answer, caveats, metric_name
from raysel.report.page import number

MOST_PARTS = 5


def show_result(result: Result) -> None:
    _show_methods(result)
    if result.path:
        steps = [(s.stage, number(s.inner_score), ", ".join(s.features)) for s in result.path]
        show_table(("<search path", "inner score (optimistic)", "<features"), steps)
    if result.model:
        _show_features(result)
        if (formula := result.model.formula()) and len(result.signature) == len(result.features):
            say(f"\n{formula}")
    for kind, parts in (("region", result.regions), ("gene", result.genes)):
        rows = [(p.name, f"{p.frequency:.0%}", f"{p.adjusted_p:.2g}") for p in parts[:MOST_PARTS]]
        show_table((f"<{kind}", "chosen", "adjusted p"), rows)
    sites = [(site.site, site.n_samples, site.performance) for site in result.sites]
    show_table(("<site left out", "rows", f"<{metric_name(result)}"), sites)
    say()
    show_answer(result)


def show_answer(result: Result) -> None:
    for sentence in answer(result):
        say(sentence, style="bold")
    for sentence in caveats(result):
        say(sentence)


def show_overview(results: Results) -> None:
    rows = [
        (name, r.best or "", r.performance, number(r.stability.value), "yes" if r.signal else "no")
        for name, r in results.items()
    ]
    show_table(("<study", "<top method", "<performance", "stability", "<signal"), rows)


def _show_methods(result: Result) -> None:
    rows: list[Sequence[object]] = []
    for row in result.summary.to_dict("records"):
        note = f"twin of {row['twin_of']}" if row["twin_of"] else ""
        if row["status"] != "ok":
            note = ": ".join(filter(None, (row["status"], row["reason"])))
        figures = [number(row[name]) for name in (result.metric, "stability", "score")]
        rows.append((row["method"], *figures, number(row["n_features"], ".4g"), note))
    show_table(("<method", metric_name(result), "stability", "score", "k", "<"), rows)


def _show_features(result: Result) -> None:
    rows = []
    for feature in result.signature:
        copies = feature.near_copies
        listed = "".join(copies[:1]) + f" and {len(copies) - 1} more" * (len(copies) > 1)
        shares = f"{feature.frequency:.0%}", f"{feature.joint_frequency:.0%}"
        role = "confirmed" if feature.name in result.confirmed else "helps"
        rows.append((*shares, role if result.signal else "", feature.name, listed))
    title = f"features of {result.best}" + " (not reliable)" * (not result.signal)
    show_table(("chosen", "with copies", "<", f"<{title}", "<near-copies"), rows)
    aware = result.row()["stability_correlation_aware"]
    say(f"Stability {result.stability}; correlation-aware, {number(aware)}.")
