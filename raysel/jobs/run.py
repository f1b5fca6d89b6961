"""A job's second pass: every study to its folder and to MLflow, and then the page above them."""

import math
import os
import sys
from collections.abc import Generator
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from raysel.backends.base import Backend, UnitResult
from raysel.backends.pooled import PooledBackend
from raysel.backends.threads import one_thread
from raysel.errors import InputError
from raysel.jobs.listener import STUDIES, Listener
from raysel.jobs.messages import Call, Finished, Outline, Wishes
from raysel.jobs.survey import JobStudy, Survey
from raysel.jobs.tasks import Round, Task, calls, reason_of, run_tasks
from raysel.storage.folder import JOURNAL, PAGE, RESULT, claimed, result_files_in, write_files
from raysel.storage.layout import join_summaries, record_failures, study_folders, tracking_key
from raysel.study.result.digest import Digest, Overview, by_evidence, with_q_values
from raysel.tracking import entries
from raysel.tracking.tracker import Tracker

if TYPE_CHECKING:
    from raysel.study.result.stored import StoredResult

MOST_ANSWERED = 10  # studies, for each to have its answer on the terminal
MOST_PAGES = 50  # in a larger job only the clearest signatures get one, and MLflow gets no files
PIECES_A_WORKER = 8  # over the whole job, so that its end keeps the workers busy
MOST_PIECES, PIECES_IF_SLOW = 10, 20  # of a study's trials; a worker reads the table for each
LEAST_PATIENCE = 60  # seconds for a piece


class JobOutcome(NamedTuple):
    digests: list[Digest]  # in the job's order, with their q-values
    failed: dict[str, str]
    folders: dict[str, Path]
    computed: set[str]  # now, and not by an earlier run
    results: dict[str, StoredResult]  # only if they were asked for


class JobRun:
    def __init__(
        self,
        survey: Survey,
        backend: Backend,
        listener: Listener,
        tracker: Tracker | None,
        keep_results: bool,
    ) -> None:
        self.survey, self.backend, self.listener, self.tracker = survey, backend, listener, tracker
        self.keep_results, self.size = keep_results, len(survey.entries)
        self.failed = dict(survey.failed)
        self.folders: dict[str, Path] = {}
        self.digests: dict[str, Digest] = {}
        self.results: dict[str, StoredResult] = {}
        self.computed: set[str] = set()
        self.from_the_driver: list[JobStudy] = []
        self.job_key = ""
        self.nothing = backend.share(None)

    def run(self, folder: Path | None) -> JobOutcome:
        with ExitStack() as held:
            if folder:
                folders = study_folders(folder, self.survey.identities, self.failed)
                self.folders = held.enter_context(folders)
            if folder and self.tracker:
                self._begin_tracking(self.tracker, folder)
            self._report_progress()
            largest_first = sorted(self.survey.entries, key=lambda entry: -entry.outline.cells)
            run_tasks(self.backend, map(self._study, largest_first))
            for entry in self.from_the_driver:
                self._run_from_the_driver(entry)
            names = [name for name in self.survey.identities if name in self.digests]
            if not names:
                raise InputError("{}: {}".format(*min(self.failed.items())))
            digests = with_q_values([self.digests[name] for name in names])
            if folder:
                self._write_overview(digests, folder)
        return JobOutcome(digests, self.failed, self.folders, self.computed, self.results)

    def _study(self, entry: JobStudy) -> Task:
        name, folder = entry.outline.name, self.folders.get(entry.outline.name)
        if folder:
            # The job's lock holds it from here on: one for each study would use up the open files.
            with claimed(folder, entry.outline.identity):
                pass
        if folder and (folder / RESULT).exists():
            wishes = self._wishes(name)._replace(files=False)
            reopening = Call("reopen", (_result_files(folder), wishes))
            [ended] = yield Round(calls(self.nothing, [reopening]))
        elif entry.settings.permutations:  # which are too many for one worker
            self.from_the_driver.append(entry)
            return
        else:
            self.computed.add(name)
            ended = yield from self._on_workers(entry, folder)
        if ended.status == "ok":
            self._take(ended.value)
        elif ended.status == "error":
            self._fail(name, reason_of(ended))
        else:
            self.from_the_driver.append(entry)

    def _on_workers(
        self, entry: JobStudy, folder: Path | None
    ) -> Generator[Round, list[UnitResult], UnitResult]:
        """Its trials in pieces if workers would otherwise idle, and then the rest in one go."""
        source, settings, outline = entry
        try:
            shared = self.survey.shared(source)
        except InputError as error:
            return UnitResult(None, "error", str(error), 0.0)
        earlier = _whole_lines(folder / JOURNAL) if folder else b""
        lines = [earlier]
        is_stoppable = isinstance(self.backend, PooledBackend)
        limit = max(settings.time_limit, LEAST_PATIENCE) if is_stoppable else None

        def journal(piece: UnitResult) -> None:
            lines.append(piece.value)
            if folder:
                with (folder / JOURNAL).open("ab") as file:
                    file.write(piece.value)

        if (count := self._piece_count(outline)) > 1:
            cuts = [outline.trials * piece // count for piece in range(count + 1)]
            pieces = (
                Call("run_trials", (settings, outline, range(*ends), earlier))
                for ends in pairwise(cuts)
            )
            if failures := (yield Round(calls(shared, pieces, limit), journal)):
                return failures[0]
        rest = Call("finish", (settings, outline, b"".join(lines), self._wishes(outline.name)))
        # It cannot be spread, so it should not be left for the job's end.
        [ended] = yield Round(calls(shared, [rest], limit, goes_first=count > 1))
        return ended

    def _piece_count(self, outline: Outline) -> int:
        workers = self.backend.workers
        wanted = (
            min(math.ceil(PIECES_A_WORKER * workers / self.size), MOST_PIECES) if workers > 1 else 1
        )
        if outline.is_slow:
            wanted = max(PIECES_IF_SLOW, math.ceil(PIECES_A_WORKER * workers / self.size))
        return min(wanted, outline.trials)

    def _run_from_the_driver(self, entry: JobStudy) -> None:
        """Try by try, as a study alone runs: only that can tell which method hangs or crashes."""
        from raysel.jobs import work
        from raysel.study.journal import Journal
        from raysel.study.scheduler import Study, run_study

        name, folder = entry.outline.name, self.folders.get(entry.outline.name)
        journal = Journal(folder / JOURNAL) if folder else None
        try:
            with one_thread():
                study = Study(work.plan_of(*entry), journal, self.listener.progress)
                finished = work.finished(run_study(study, self.backend), self._wishes(name))
        except OSError, MemoryError:  # the machine's fault, and no study's
            raise
        except Exception as error:
            self._fail(name, str(error))
        else:
            self.computed.add(name)
            self._take(finished)

    def _wishes(self, name: str) -> Wishes:
        folder = self.folders.get(name)
        key = tracking_key(folder) if folder and self.tracker else None
        return Wishes(bool(folder), self.size <= MOST_PAGES, self.keep_results, key, self.size)

    def _take(self, finished: Finished) -> None:
        name = finished.digest.name
        if finished.files:
            write_files(finished.files, self.folders[name])
        # The methods' names are the same in every study, and are kept once.
        self.digests[name] = finished.digest._replace(
            methods=tuple(map(sys.intern, finished.digest.methods))
        )
        if finished.result is not None:
            self.results[name] = finished.result
        if self.tracker:
            self._track(self.tracker, self.folders[name], *finished.entries)
        if self.size <= MOST_ANSWERED:
            self.listener.answered(name, finished.sentences)
        self._report_progress()

    def _fail(self, name: str, reason: str) -> None:
        self.failed[name] = reason
        self.listener.warn(f"{name} failed. {reason}")
        self._report_progress()

    def _report_progress(self) -> None:
        ended = len(self.digests) + len(self.failed) - len(self.survey.failed)
        self.listener.progress(STUDIES, ended, self.size)

    def _write_overview(self, digests: list[Digest], folder: Path) -> None:
        folders = {digest.name: self.folders[digest.name] for digest in digests}
        clearest = [digest.name for digest in by_evidence(digests) if digest.has_signature]
        lacking = [name for name in clearest[:MOST_PAGES] if not (folders[name] / PAGE).exists()]
        run_tasks(
            self.backend,
            (
                self._drawn(Call("page", (_result_files(folders[name]),)), folders[name])
                for name in lacking
            ),
        )
        record_failures(folder, self.failed)
        join_summaries(folders, folder / "summary.csv")
        contents = Overview.of(self.survey.job.name, digests, folders, self.failed)
        run_tasks(self.backend, [self._drawn(Call("overview", (contents,)), folder)])
        if self.tracker:
            for digest in digests:
                self.tracker.conclude(
                    tracking_key(folders[digest.name]), digest.q_value, digest.verdict
                )
            self.tracker.finish(self.job_key, folder, result_files_in(folder))

    def _drawn(self, call: Call, folder: Path) -> Task:
        [ended] = yield Round(calls(self.nothing, [call]))
        if ended.status != "ok":
            raise OSError(f"The report in {folder} could not be made: {reason_of(ended)}")
        write_files(ended.value, folder)

    def _begin_tracking(self, tracker: Tracker, folder: Path) -> None:
        self.job_key, name = tracking_key(folder), self.survey.job.name
        about = [f"A job of {self.size:,} studies. Its report gives each one's answer."]
        tracker.open()
        tracker.begin(
            entries.entry(self.job_key, name, {"studies": self.size}, {}, about, job=name), None, []
        )

    def _track(self, tracker: Tracker, folder: Path, study: dict[str, Any], *methods: Any) -> None:
        job, is_large = self.survey.job.name, self.size > MOST_PAGES
        study |= {"name": f"{job}: {study['name']}", "tags": study["tags"] | {"job": job}}
        study |= {"model": None, "without_files": True} if is_large else {}
        tracker.begin(study | ({} if methods else {"metric": None}), self.job_key, list(methods))
        tracker.finish(study["key"], folder, [] if is_large else result_files_in(folder))


def _result_files(folder: Path) -> dict[str, bytes]:
    """Without the report."""
    paths = (path for path in folder.glob("[!.]*") if path.suffix in (".json", ".csv", ".parquet"))
    return {path.name: path.read_bytes() for path in paths}


def _whole_lines(journal: Path) -> bytes:
    """A torn last line is cut off, so that the next one starts afresh."""
    if not journal.exists():
        return b""
    content = journal.read_bytes()
    whole = content.rfind(b"\n") + 1
    os.truncate(journal, whole)
    return content[:whole]
