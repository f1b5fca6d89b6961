"""What a job keeps of each study, and their verdicts as one of many. It imports nothing heavy."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from raysel.metrics.interval import Interval
from raysel.study.result.verdict import Verdict

if TYPE_CHECKING:
    import pandas as pd

    from raysel.study.result.stored import StoredResult

FALSE_DISCOVERY_RATE = 0.05


class Digest(NamedTuple):
    name: str
    tables: tuple[str, ...]
    target: str
    n_samples: int
    n_patients: int
    positive: str | None
    metric: str
    metric_name: str
    chance: float
    performance: Interval
    stability: float
    best: str
    verdict_alone: Verdict
    signal_p: float
    chosen: tuple[str, ...]  # the winner's first features
    n_chosen: int
    confirmed: tuple[str, ...]
    methods: tuple[str, ...]  # those that select and have finished
    means: tuple[float, ...]  # of each in the trials
    q_value: float = math.nan

    @property
    def is_lost(self) -> bool:
        """Whether it has a signature alone, but not as one of so many."""
        return self.verdict_alone is Verdict.SIGNATURE and self.q_value > FALSE_DISCOVERY_RATE

    @property
    def verdict(self) -> Verdict:
        return Verdict.NO_SIGNAL if self.is_lost else self.verdict_alone

    @property
    def has_signature(self) -> bool:
        return self.verdict is Verdict.SIGNATURE


def digest_of(result: StoredResult) -> Digest:
    rows = zip(result.summary["method"], result.summary[result.metric], strict=True)
    means = {
        name: mean
        for name, mean in sorted(rows)
        if result.method_parts[name].stages and not math.isnan(mean)
    }
    return Digest(
        name=result.name,
        tables=tuple(result.configuration["tables"]),
        target=result.target,
        n_samples=result.n_samples,
        n_patients=result.n_patients,
        positive=result.positive,
        metric=result.metric,
        metric_name=result.outcome_type.metric_name,
        chance=result.outcome_type.chance,
        performance=result.performance,
        stability=result.stability.value,
        best=result.best or "",
        verdict_alone=result.verdict,
        signal_p=result.signal_p,
        chosen=tuple(feature.name for feature in result.signature),
        n_chosen=len(result.features),
        confirmed=tuple(result.confirmed),
        methods=tuple(means),
        means=tuple(means.values()),
    )


def with_q_values(digests: Sequence[Digest]) -> list[Digest]:
    """Benjamini and Hochberg's (1995)."""
    judged, q = list(digests), 1.0
    by_p = sorted(range(len(digests)), key=lambda place: digests[place].signal_p)
    for rank, place in reversed(list(enumerate(by_p, 1))):
        q = min(q, digests[place].signal_p * len(digests) / rank)
        judged[place] = digests[place]._replace(q_value=q)
    return judged


def by_evidence(digests: Iterable[Digest]) -> list[Digest]:
    """The clearest signal first."""

    def weakness(digest: Digest) -> tuple[float, float]:
        lead = (digest.performance.value - digest.chance) / (1 - digest.chance)
        return digest.signal_p, math.inf if math.isnan(lead) else -lead

    return sorted(digests, key=weakness)


def to_show(digests: Sequence[Digest], most: int) -> Sequence[Digest]:
    """All in the job's order if they fit, and else the clearest signals."""
    return digests if len(digests) <= most else by_evidence(digests)[:most]


def studies_table(digests: Iterable[Digest], failed: Mapping[str, str]) -> pd.DataFrame:
    """A row a study, as in studies.csv."""
    import pandas as pd

    rows: list[dict[str, Any]] = [
        {
            "study": digest.name,
            "best": digest.best,
            digest.metric: digest.performance.value,
            f"{digest.metric}_low": digest.performance.low,
            f"{digest.metric}_high": digest.performance.high,
            "verdict": digest.verdict.value,
            "signal": digest.has_signature,
            "q_value": digest.q_value,
            "verdict_alone": digest.verdict_alone.value,
            "stability": digest.stability,
            "n_samples": digest.n_samples,
            "positive": digest.positive,
            "features": "; ".join(digest.chosen) if digest.has_signature else "",
        }
        for digest in digests
    ]
    # Without the reason, which may quote an id or a cell: this table goes to MLflow.
    rows += [{"study": name, "verdict": "failed", "signal": False} for name in failed]
    return pd.DataFrame(rows)


class Overview(NamedTuple):
    """What the page above a job's studies is made from."""

    name: str
    digests: Sequence[Digest]
    pages: Mapping[str, str]  # the folder of each study that has one
    failed: Mapping[str, str]

    @classmethod
    def of(
        cls,
        name: str,
        digests: Sequence[Digest],
        folders: Mapping[str, Path],
        failed: Mapping[str, str],
    ) -> Self:
        pages = {
            study: path.name for study, path in folders.items() if (path / "report.html").exists()
        }
        return cls(name, digests, pages, failed)
