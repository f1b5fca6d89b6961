"""What the trials gave, a method at a time. All else in a result is derived from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from raysel.arrays import Floats, Ints
from raysel.backends.base import Outcome
from raysel.metrics.interval import Interval
from raysel.metrics.optimism import Tested
from raysel.study.plan import Plan
from raysel.study.work import Candidate, Try, Unit, selection_matrix

NO_TRY = Try(np.empty(0, dtype=np.int64), np.empty(0), np.nan, np.nan)


@dataclass(eq=False)
class Track:
    """One method over all trials. Its figures exist only if it has no `failure`."""

    number: int
    candidate: Candidate
    outcomes: Sequence[Outcome]
    d: int
    failure: Outcome | None = None

    def __post_init__(self) -> None:
        failures = [outcome for outcome in self.outcomes if outcome.status != "ok"]
        self.failure = next((o for o in failures if o.value != SKIPPED), None)
        self.tries: list[Try] = [o.value if o.status == "ok" else NO_TRY for o in self.outcomes]
        self.aucs: Floats = np.array([one.auc for one in self.tries])
        self.decisions: Floats = np.concatenate([one.decisions for one in self.tries])
        self.chosen, self.columns = selection_matrix(self.tries)

    @property
    def name(self) -> str:
        return self.candidate.name

    @cached_property
    def stability(self) -> Interval:
        return self.candidate.stability(self.chosen, self.d)

    @cached_property
    def choices(self) -> bytes:
        """Equal for twins: methods that chose the same features in every trial."""
        return self.columns.tobytes() + np.packbits(self.chosen > 0).tobytes()


SKIPPED = "not tried, after another try of this method was ended"


class Records:
    def __init__(self, plan: Plan, outcomes: Mapping[Unit, Outcome]) -> None:
        self.plan = plan
        trials, problem = range(plan.settings.trials), plan.problem
        self.splits = [problem.splitter.trial(trial) for trial in trials]
        sizes = np.array([len(split.test) for split in self.splits])
        self.tested = Tested(np.concatenate([split.test for split in self.splits]), sizes.cumsum())
        self.labels: Ints = plan.dataset.y[self.tested.rows]
        self.starts: Ints = self.tested.ends - sizes
        self.test_ratio = float(sizes.mean() / (len(problem.X) - sizes.mean()))
        skipped = Outcome(None, "error", SKIPPED, 0.0)
        self.tracks = [
            Track(
                number,
                candidate,
                [outcomes.get(("trial", 0, trial, number), skipped) for trial in trials],
                problem.X.shape[1],
            )
            for number, candidate in enumerate(problem.candidates)
        ]

    @cached_property
    def tested_patients(self) -> Ints:
        """Trials x classes: how many patients with a row of that class were tested."""
        data = self.plan.dataset
        trials = np.repeat(np.arange(len(self.splits)), self.tested.ends - self.starts)
        cells = np.unique((2 * trials + self.labels) * len(data.y) + data.groups[self.tested.rows])
        return np.bincount(cells // len(data.y)).reshape(-1, 2)

    @property
    def complete(self) -> list[Track]:
        return [track for track in self.tracks if not track.failure]

    @property
    def contenders(self) -> list[Track]:
        return [track for track in self.complete if track.candidate.eligible]

    def table(self) -> pa.Table:
        """A row for each method and trial."""
        outcomes = [outcome for track in self.tracks for outcome in track.outcomes]
        tries = [one for track in self.tracks for one in track.tries]
        trials = np.tile(np.arange(len(self.splits)), len(self.tracks))
        selected = _lists([one.selected for one in tries])
        names = pa.array(self.plan.dataset.features).take(selected.values)
        test_rows = _lists([split.test for split in self.splits])
        beside_rows = partial(pa.LargeListArray.from_arrays, test_rows.offsets)
        test_labels = beside_rows(self.labels.astype(np.int8))
        test_patients = beside_rows(self.plan.dataset.groups[self.tested.rows].astype(np.int32))
        return pa.table(
            {
                "method": [track.name for track in self.tracks for _ in self.splits],
                "trial": trials,
                "status": ["skipped" if o.value is SKIPPED else o.status for o in outcomes],
                "reason": ["" if o.status == "ok" else o.value for o in outcomes],
                "selected": pa.LargeListArray.from_arrays(selected.offsets, names),
                "auc": np.concatenate([track.aucs for track in self.tracks]),
                "inner_score": [one.inner_score for one in tries],
                "seconds": [outcome.seconds for outcome in outcomes],
                "test_rows": test_rows.take(trials),
                "test_patients": test_patients.take(trials),
                "test_labels": test_labels.take(trials),
                "test_scores": _lists([one.decisions for one in tries]),
            }
        )


def _lists(arrays: Sequence[Floats | Ints]) -> pa.LargeListArray:
    offsets = np.cumsum([0, *map(len, arrays)])
    return pa.LargeListArray.from_arrays(offsets, np.concatenate(arrays))
