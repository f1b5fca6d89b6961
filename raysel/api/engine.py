"""From settings to results: read, plan, run, store, report and track."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING, Self

from raysel.backends import open_backend, runs_on_cluster
from raysel.backends.base import Backend
from raysel.backends.threads import one_thread
from raysel.study.planning.settings import Settings
from raysel.tracking.tracker import MODEL_WITHHELD, Tracker

if TYPE_CHECKING:
    from raysel.api.results import Result, Results
    from raysel.study.planning.plan import Plan

# Heavy modules are imported where they are needed, so that workers and MLflow can start first.

RESULT_FILES = (
    *("result.json", "summary.csv", "features.csv", "trials.parquet", "regions.csv", "genes.csv"),
    *("model.json", "report.html", "decision_graph.png", "figures", "tables", "studies.csv"),
)


class Listener:
    """What a front end hears of a run."""

    def started(self, plan: Plan) -> None: ...

    def progress(self, stage: str, done: int, total: int) -> None: ...

    def finished(self, result: Result) -> None: ...

    def note(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...


class Session:
    """The back end and the tracker of one job. They boot while the data is read."""

    def __init__(self, execution: Settings, listener: Listener) -> None:
        self.execution, self.listener = execution, listener
        self.resources = ExitStack()
        self.tracker: Tracker | None = None
        self.where_tracked: str | None = None

    def __enter__(self) -> Self:
        try:
            if self.execution.backend == "local" and not self.execution.address:
                _ = self.backend
            if self.execution.tracking:
                tracker = Tracker(self.execution, self._untracked)
                self.tracker = self.resources.enter_context(tracker)
        except BaseException:  # Ctrl-C, after which __exit__ would not be called
            self.resources.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.resources.close()

    @cached_property
    def backend(self) -> Backend:
        wanted = self.execution
        backend = open_backend(
            wanted.backend, wanted.workers, wanted.address, ["raysel.study.trials.worker"]
        )
        return self.resources.enter_context(backend)

    def run(self, name: str, plans: Sequence[Plan], folder: Path | None) -> Results:
        from raysel.api.results import Results

        self._check_memory(plans)
        if folder is None and self.tracker:  # MLflow takes its files from a folder
            folder = Path(self.resources.enter_context(TemporaryDirectory()))
        if folder is None:
            results = Results({plan.name: self._computed(plan, None) for plan in plans})
        elif len(plans) == 1:
            results = Results({plans[0].name: self._stored(plans[0], folder, None)})
        else:
            results = self._several(name, plans, folder)
        self.where_tracked = self.tracker.wait() if self.tracker else None
        if self.tracker and self.tracker.withheld_a_model:
            self.listener.warn(MODEL_WITHHELD)
        return results

    def _check_memory(self, plans: Sequence[Plan]) -> None:
        from raysel.api.capacity import check_cluster_memory
        from raysel.study.planning.memory import check_memory

        on_cluster = runs_on_cluster(self.execution.backend, self.execution.address)
        nodes = self.backend.nodes() if on_cluster else []
        for plan in plans:
            if on_cluster:
                check_cluster_memory(plan, nodes)
            else:
                check_memory(plan)

    def _several(self, name: str, plans: Sequence[Plan], folder: Path) -> Results:
        from raysel.api.layout import study_folders, tracking_key
        from raysel.api.results import Results
        from raysel.report.overview import write_overview
        from raysel.spreadsheet import write_csv
        from raysel.tracking.entries import entry

        with study_folders(folder, plans) as folders:
            key = tracking_key(folder)
            if self.tracker:
                self.tracker.open()
                about = [f"A job of {len(plans):,} studies. Its report gives each one's answer."]
                self.tracker.begin(entry(key, name, {"studies": len(plans)}, {}, about), None, [])
            pairs = zip(plans, folders, strict=True)
            results = Results(
                {plan.name: self._stored(plan, study_folder, key) for plan, study_folder in pairs}
            )
            write_csv(results.summary, folder / "studies.csv")
            write_csv(results.methods, folder / "summary.csv")
            write_overview(name, dict(zip(folders, results.values(), strict=True)), folder)
            self._track_files(key, folder)
        return results

    def _stored(self, plan: Plan, folder: Path, parent: str | None) -> Result:
        from raysel.api.layout import tracking_key
        from raysel.api.results import Result
        from raysel.report.answer import answer
        from raysel.report.overview import BACK
        from raysel.report.study_page import write_report
        from raysel.storage.folder import RESULT, claimed
        from raysel.storage.stored import read_result, write_result
        from raysel.tracking.entries import method_entries, study_entry

        with claimed(folder, plan.identity):
            key, finished = tracking_key(folder), (folder / RESULT).exists()
            if self.tracker:
                self.tracker.open()
            if finished:
                self.listener.note(f"{folder} already holds this study, finished.")
            result = Result.of(read_result(folder)) if finished else self._computed(plan, folder)
            if self.tracker:
                logged = study_entry(key, result, answer(result))
                self.tracker.begin(logged, parent, method_entries(key, result))
            if not finished:
                write_result(result, folder, partial(write_report, back=BACK if parent else None))
            self._track_files(key, folder)
        self.listener.finished(result)
        return result

    def _computed(self, plan: Plan, folder: Path | None) -> Result:
        from raysel.api.results import Result
        from raysel.storage.folder import journal_in
        from raysel.study.scheduler import Study, run_study

        self.listener.started(plan)
        if folder:  # while this process only waits for its workers
            Thread(target=import_module, args=["raysel.report.study_page"]).start()
        journal = journal_in(folder) if folder else None
        if journal and journal.earlier:
            self.listener.note(f"Resuming: {len(journal.earlier):,} fits were already done.")
        study = Study(plan, journal, self.listener.progress)
        with one_thread():  # idle BLAS threads would spin on the workers' cores
            return Result.of(run_study(study, self.backend))

    def _track_files(self, key: str, folder: Path) -> None:
        if self.tracker:
            self.tracker.finish(key, folder, [n for n in RESULT_FILES if (folder / n).exists()])

    def _untracked(self, failure: str) -> None:
        self.listener.warn(
            f"Tracking failed. {failure} The results are not affected; "
            "to log a stored run, run it again once MLflow works."
        )
