"""A job's studies in the terminal."""

from raysel.cli.terminal import say, show_table
from raysel.jobs.run import JobOutcome
from raysel.report.job_answer import job_answer
from raysel.report.wording import interval, number, p_value, short
from raysel.study.result.digest import to_show

MOST_ROWS, LONGEST_NAME = 30, 44


def show_overview(outcome: JobOutcome) -> None:
    digests = outcome.digests
    rows = [
        (
            short(digest.name, LONGEST_NAME),
            short(digest.best, LONGEST_NAME),
            f"{digest.metric_name} {interval(digest.performance)}",
            number(digest.stability),
            p_value(digest.q_value),
            digest.verdict.value,
        )
        for digest in to_show(digests, MOST_ROWS)
    ]
    show_table(("<study", "<top method", "<performance", "stability", "q", "<verdict"), rows)
    say()
    for sentence in job_answer(digests, outcome.failed):
        say(sentence, style="bold")
