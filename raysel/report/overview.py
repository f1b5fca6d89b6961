"""The page above several studies, and studies.csv."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from raysel.data.wording import some
from raysel.metrics.mean_ranks import mean_ranks
from raysel.report import overview_figures
from raysel.report.blocks import Banner, Block, Figure, Hyperlink, PageTable, Section, table_of
from raysel.report.canvas import styled
from raysel.report.job_answer import job_answer
from raysel.report.page import write_page
from raysel.report.wording import capitalised, interval, number, p_equals, p_value
from raysel.spreadsheet import write_csv
from raysel.storage.folder import PAGE
from raysel.study.result.digest import Digest, Overview, by_evidence, studies_table, to_show
from raysel.study.result.verdict import Verdict

MOST_NAMED = 40  # rows of a figure, or of a table that is not folded
FEWEST_TO_TEST = 5  # studies
NO_SIGNATURE = {
    Verdict.NO_SIGNAL: "none that is reliable",
    Verdict.ADDS_NOTHING: "none that adds to the clinical variables",
    Verdict.UNTESTED: "none: too many gaps in the clinical variables",
}


def write_overview(job: Overview, folder: Path) -> None:
    write_csv(studies_table(job.digests, job.failed), folder / "studies.csv")
    is_positive = any(digest.has_signature for digest in job.digests)
    with styled():
        sections = [
            Section("The answer", [Banner(list(job_answer(job.digests, job.failed)), is_positive)]),
            Section("Studies", [*_forests(job.digests), *_study_tables(job)]),
            Section("Features across outcomes", list(_recurring_features(job.digests))),
            Section("Methods across studies", list(_methods(job.digests))),
        ]
        write_page(job.name, sections, folder)


def _forests(digests: Sequence[Digest]) -> Iterator[Block]:
    for place, name in enumerate(dict.fromkeys(digest.metric_name for digest in digests), 1):
        alike = [digest for digest in digests if digest.metric_name == name]
        title, note = f"Each study's {name}", "With 95% intervals. The dotted line is chance."
        if len(alike) > MOST_NAMED:
            picture = overview_figures.all_studies(alike)
            yield Figure(f"all_studies_{place}", f"All {len(alike):,} studies", note, picture)
            title = f"The {MOST_NAMED} studies with the clearest signal"
        yield Figure(
            f"forest_{place}", title, note, overview_figures.forest(to_show(alike, MOST_NAMED))
        )


def _study_tables(job: Overview) -> Iterator[Block]:
    named = to_show(job.digests, MOST_NAMED)
    note = (
        "q is the false discovery rate at which the study has a signature. Each figure is "
        "corrected for the choice of method within its study, but the best of many studies is "
        "still likely to be too good. studies.csv has every study, and summary.csv every method."
    )
    if len(job.pages) < len(job.digests):
        note += " raysel report writes the page of a study that has none, given its folder."
    title = "Each study's answer" if named is job.digests else "The clearest signals"
    yield _studies(job, named, "studies", title, note)
    if rest := by_evidence(job.digests)[len(named) :]:
        yield _studies(job, rest, "other_studies", f"The other {len(rest):,} studies", "")._replace(
            folded=True
        )
    if job.failed:
        rows = [(name,) for name in job.failed]
        yield PageTable(
            "failed",
            "Studies that could not be run",
            ("<Study",),
            rows,
            folded=len(rows) > MOST_NAMED,
        )


def _studies(
    job: Overview, digests: Sequence[Digest], name: str, title: str, note: str
) -> PageTable:
    def link(study: str) -> str | Hyperlink:
        return (
            Hyperlink(study, f"{quote(job.pages[study])}/{PAGE}") if study in job.pages else study
        )

    metrics = [capitalised(digest.metric_name) for digest in digests]
    are_alike = len(set(metrics)) == 1
    metric = metrics[0] if are_alike else "Performance"
    columns: dict[str, Sequence[str | Hyperlink]] = {
        "<Study": [link(digest.name) for digest in digests],
        "Patients": [f"{digest.n_patients:,}" for digest in digests],
        "<Measure": [] if are_alike else metrics,
        f"{metric} (95% interval)": [interval(digest.performance) for digest in digests],
        "q": [p_value(digest.q_value) for digest in digests],
        "Stability": [number(digest.stability) for digest in digests],
        "<Top method": [digest.best for digest in digests],
        "<Signature": list(map(_signature, digests)),
    }
    return table_of(name, title, columns, note)


def _signature(digest: Digest) -> str:
    if digest.has_signature:
        return f"{digest.n_chosen:,} kept, {len(digest.confirmed):,} confirmed"
    return "none among so many studies" if digest.is_lost else NO_SIGNATURE[digest.verdict]


def _recurring_features(digests: Sequence[Digest]) -> Iterator[Block]:
    found = [digest for digest in by_evidence(digests) if digest.has_signature]
    is_one_table = len({digest.tables for digest in digests}) == 1
    if not is_one_table or len({digest.target for digest in found}) < 2:
        return
    chosen = Counter(feature for digest in found for feature in digest.chosen)
    confirmed = Counter(feature for digest in found for feature in digest.confirmed)
    features = sorted(chosen, key=lambda name: (-confirmed[name], -chosen[name]))[:MOST_NAMED]
    rows = [
        (
            feature,
            f"{confirmed[feature]:,}",
            f"{chosen[feature]:,}",
            some((digest.name for digest in found if feature in digest.confirmed), 4),
        )
        for feature in features
    ]
    note = (
        f"Of the {len(found):,} studies with a signature. Outcomes that go together share their "
        "features, so a count is no further evidence."
    )
    header = ("<Feature", "Confirmed in", "Chosen in", "<Confirmed for")
    yield PageTable("recurring_features", "The features that recur", header, rows, note)


def _methods(digests: Sequence[Digest]) -> Iterator[Block]:
    """Of the studies that ran the commonest set of methods."""
    [(methods, _)] = Counter(digest.methods for digest in digests).most_common(1)
    alike = [digest for digest in digests if digest.methods == methods]
    # Without a signal, the method that does least comes first.
    with_signal = [digest for digest in alike if digest.has_signature]
    which = " with a signature" if len(with_signal) >= FEWEST_TO_TEST else ""
    alike = with_signal if which else alike
    if len(methods) < 2 or len(alike) < 2:
        return
    found = mean_ranks(np.array([digest.means for digest in alike]))
    test = f"Under {FEWEST_TO_TEST} studies are too few for a test."
    if len(alike) >= FEWEST_TO_TEST:
        verdict = "differ" if found.friedman_p < 0.05 else "do not clearly differ"
        test = f"The methods {verdict} (Friedman's test, {p_equals(found.friedman_p)})."
    yield Figure(
        "mean_ranks",
        f"Each method's mean rank in {len(alike):,} studies{which}",
        f"{test} A method in the band cannot be told from the best by Nemenyi's test. Both take "
        "the studies as independent, and so claim too much if they share their patients.",
        overview_figures.ranks_figure(methods, found),
    )
    shown, order = to_show(alike, MOST_NAMED), np.argsort(found.ranks, kind="stable")
    means = np.array([digest.means for digest in shown])[:, order]
    yield Figure(
        "methods_map",
        "Methods against studies",
        "How far each method's mean in the trials lies behind the study's best. Dark is good.",
        overview_figures.methods_map(
            [methods[place] for place in order],
            [digest.name for digest in shown],
            means.max(axis=1, keepdims=True) - means,
        ),
    )
