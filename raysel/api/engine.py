"""From settings to results: read, plan, run, store, report and track."""

import sys
from contextlib import ExitStack
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import TYPE_CHECKING, NamedTuple, Self

from raysel.backends import open_backend, runs_on_cluster
from raysel.backends.base import Backend
from raysel.backends.threads import one_thread
from raysel.data.patterns import may_name_several
from raysel.jobs.listener import Listener
from raysel.jobs.run import JobOutcome, JobRun
from raysel.jobs.survey import Survey
from raysel.storage.folder import JOURNAL, RESULT, claimed, result_files_in
from raysel.storage.layout import Identities, default_folder, tracking_key
from raysel.study.planning.capacity import MemoryNeed, check_cluster_memory, check_memory
from raysel.study.planning.jobs import Job
from raysel.study.planning.settings import Settings
from raysel.tracking.entries import method_entries, study_entry
from raysel.tracking.tracker import MODEL_WITHHELD, Tracker

if TYPE_CHECKING:
    from raysel.api.results import Result
    from raysel.data.several import InMemory
    from raysel.study.planning.plan import Plan

# Heavy modules are imported where they are needed, so that workers and MLflow can start first.


class Ran(NamedTuple):
    folder: Path | None
    outcome: Result | JobOutcome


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

    def run(self, job: Job, memory: InMemory | None = None, needs_folder: bool = False) -> Ran:
        """`memory` stands for files. With `needs_folder`, a job without `out` gets a usual one."""
        if plan := self._plan_alone(job, memory):
            from raysel.study.planning.memory import memory_needed

            self._check_memory(memory_needed(plan))
            kept, folder = self._folders(job, {plan.name: plan.identity}, needs_folder)
            ran = Ran(kept, self._stored(plan, folder) if folder else self._computed(plan, None))
        else:
            survey = Survey(job, memory, self.backend, self.listener)
            # Each worker may hold all of a study.
            self._check_memory(
                MemoryNeed(0, max(sum(entry.outline.memory) for entry in survey.entries))
            )
            kept, folder = self._folders(job, survey.identities, needs_folder)
            running = JobRun(survey, self.backend, self.listener, self.tracker, kept is None)
            ran = Ran(kept, running.run(folder))
            if here := sys.modules.get("raysel.jobs.work"):
                here.forget_tables()
        self.where_tracked = self.tracker.wait() if self.tracker else None
        if self.tracker and self.tracker.withheld_a_model:
            self.listener.warn(MODEL_WITHHELD)
        return ran

    def _plan_alone(self, job: Job, memory: InMemory | None) -> Plan | None:
        """None, if the job turns out to be several studies."""
        if len(job.studies) > 1 or (memory and memory.has_several_outcomes):
            return None
        from raysel.data.load import load_datasets
        from raysel.data.several import OutcomeTable
        from raysel.study.planning.plan import plans_for

        settings = job.named(job.studies[0])
        if may_name_several(settings.target):
            targets = OutcomeTable(settings, (), memory).targets
            if len(targets) > 1:
                return None
            settings = settings.model_copy(update={"target": targets[0]})
        datasets = memory.datasets(settings) if memory else load_datasets(settings)
        if len(datasets) > 1:
            return None
        [plan] = plans_for(settings, datasets)
        return plan

    def _folders(
        self, job: Job, studies: Identities, needs_folder: bool
    ) -> tuple[Path | None, Path | None]:
        """The one that stays, and the one to write to, since MLflow takes its files from one."""
        if job.execution.out or needs_folder:
            kept = Path(job.execution.out or default_folder(job.name, studies))
            return kept, kept
        return None, Path(
            self.resources.enter_context(TemporaryDirectory())
        ) if self.tracker else None

    def _check_memory(self, need: MemoryNeed) -> None:
        if runs_on_cluster(self.execution.backend, self.execution.address):
            check_cluster_memory(need, self.execution, self.backend.nodes())
        else:
            check_memory(need, self.execution)

    def _stored(self, plan: Plan, folder: Path) -> Result:
        from raysel.api.results import Result
        from raysel.report.answer import answer
        from raysel.storage.stored import read_result, write_result

        with claimed(folder, plan.identity):
            key, finished = tracking_key(folder), (folder / RESULT).exists()
            if self.tracker:
                self.tracker.open()
            if finished:
                self.listener.note(f"{folder} already holds this study, finished.")
            result = Result.of(read_result(folder)) if finished else self._computed(plan, folder)
            if self.tracker:
                logged = study_entry(key, result, answer(result))
                self.tracker.begin(logged, None, method_entries(key, result))
            if not finished:
                from raysel.report.study_page import write_report

                write_result(result, folder, write_report)
            if self.tracker:
                self.tracker.finish(key, folder, result_files_in(folder))
        self.listener.finished(result)
        return result

    def _computed(self, plan: Plan, folder: Path | None) -> Result:
        from raysel.api.results import Result
        from raysel.study.journal import Journal
        from raysel.study.scheduler import Study, run_study

        self.listener.read(plan.dataset)
        if folder:  # while this process only waits for its workers
            Thread(target=import_module, args=["raysel.report.study_page"]).start()
        journal = Journal(folder / JOURNAL) if folder else None
        if journal and journal.earlier:
            self.listener.note(f"Resuming: {len(journal.earlier):,} fits were already done.")
        study = Study(plan, journal, self.listener.progress)
        with one_thread():  # idle BLAS threads would spin on the workers' cores
            return Result.of(run_study(study, self.backend))

    def _untracked(self, failure: str) -> None:
        self.listener.warn(
            f"Tracking failed. {failure} The results are not affected; "
            "to log a stored run, run it again once MLflow works."
        )
