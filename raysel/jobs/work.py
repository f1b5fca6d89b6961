"""What a worker does for a job: read and check a study, run its trials, finish it, draw pages.

Each function takes the shared value first. Nothing here touches the driver's disk.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from raysel.backends.serial import SerialBackend
from raysel.data.dataset import Dataset
from raysel.data.io.opening import SENT
from raysel.data.load import remarks_on
from raysel.data.several import OutcomeTable
from raysel.errors import InputError
from raysel.jobs.messages import Finished, Outline, Source, Surveyed, Wishes
from raysel.models.catalogue import AUTOMATIC
from raysel.report.answer import answer, caveats
from raysel.report.blocks import BACK
from raysel.selectors.foreign import Foreign
from raysel.storage.folder import files_in, write_files
from raysel.storage.stored import read_result, write_result
from raysel.study.journal import decoded_journal, journal_line
from raysel.study.planning.memory import memory_needed
from raysel.study.planning.plan import Plan, plan_study, plans_for
from raysel.study.planning.settings import Settings
from raysel.study.result.digest import Overview, digest_of
from raysel.study.result.stored import StoredResult
from raysel.study.scheduler import Study, run_study
from raysel.study.stages import trials_order
from raysel.study.trials.worker import Worker
from raysel.tracking.entries import method_entries, study_entry

SLOW_CELLS = 2_000_000
MOST_WITH_METHOD_RUNS = 5  # studies in a job

_kept: dict[str, OutcomeTable] = {}  # the last source, parsed


def targets_of(source: Source) -> list[str | None]:
    return _table(source).targets


def survey(source: Source, settings: Settings) -> Surveyed:
    datasets = _datasets(source, settings.target)
    outlines = [
        Outline(
            name=plan.name,
            target=settings.target,
            settings_name=settings.name,
            place=place,
            identity=plan.identity,
            memory=memory_needed(plan),
            trials=len(plan.trials),
            cells=plan.dataset.X.size,
            is_slow=_is_slow(plan),
        )
        for place, plan in enumerate(plans_for(settings, datasets))
    ]
    return Surveyed(outlines, remarks_on(datasets))


def plan_of(source: Source, settings: Settings, outline: Outline) -> Plan:
    settings = settings.model_copy(update={"target": outline.target, "name": outline.settings_name})
    plan = plan_study(outline.name, _datasets(source, outline.target)[outline.place], settings)
    if plan.data_hash != outline.identity["data"]:
        raise InputError("Its table was changed while the job ran.")
    return plan


def run_trials(
    source: Source, settings: Settings, outline: Outline, trials: range, earlier: bytes
) -> bytes:
    """The journal's lines for those units of these trials that it lacks."""
    plan, here = plan_of(source, settings, outline), SerialBackend()
    done = decoded_journal(earlier)[0]
    families = trials_order(plan).families
    missing = ([unit for unit in families[trial] if unit not in done] for trial in trials)
    arrived = here.map(Worker, here.share(plan.problem), missing, settings.time_limit)
    return b"".join(map(journal_line, arrived))


def finish(
    source: Source, settings: Settings, outline: Outline, earlier: bytes, wishes: Wishes
) -> Finished:
    study = Study(plan_of(source, settings, outline), earlier=decoded_journal(earlier)[0])
    return finished(run_study(study, SerialBackend()), wishes)


def finished(result: StoredResult, wishes: Wishes) -> Finished:
    files, entries, sentences = {}, [], answer(result)
    if wishes.files:
        with TemporaryDirectory() as scratch:
            write_result(result, Path(scratch), _write_page if wishes.page else lambda *_: None)
            files = files_in(Path(scratch))
    if key := wishes.tracking_key:
        entries = [study_entry(key, result, sentences)]
        if wishes.job_size <= MOST_WITH_METHOD_RUNS:
            entries += method_entries(key, result)
    return Finished(
        digest_of(result),
        [*sentences, *caveats(result)],
        files,
        result if wishes.result else None,
        entries,
    )


def reopen(_: None, files: dict[str, bytes], wishes: Wishes) -> Finished:
    """Of a study that an earlier run finished."""
    return finished(_result_in(files), wishes)


def page(_: None, files: dict[str, bytes]) -> dict[str, bytes]:
    with TemporaryDirectory() as scratch:
        _write_page(_result_in(files), Path(scratch))
        return files_in(Path(scratch))


def overview(_: None, contents: Overview) -> dict[str, bytes]:
    from raysel.report.overview import write_overview

    with TemporaryDirectory() as scratch:
        write_overview(contents, Path(scratch))
        return files_in(Path(scratch))


def _write_page(result: StoredResult, folder: Path) -> None:
    from raysel.report.study_page import write_report

    write_report(result, folder, BACK)


def _result_in(files: dict[str, bytes]) -> StoredResult:
    with TemporaryDirectory() as scratch:
        write_files(files, Path(scratch))
        return read_result(Path(scratch))


def _table(source: Source) -> OutcomeTable:
    if source.key not in _kept:
        _kept.clear()
        with SENT.set(source.contents):
            _kept[source.key] = OutcomeTable(source.reading, source.other_outcomes, source.memory)
    return _kept[source.key]


def _datasets(source: Source, target: str | None) -> list[Dataset]:
    table = _table(source)
    with SENT.set(source.contents):  # repeat readings are read only now
        return table.datasets(target or table.targets[0])


def forget_tables() -> None:
    _kept.clear()


def _is_slow(plan: Plan) -> bool:
    candidates = plan.problem.candidates
    methods = [stage.method for candidate in candidates for stage in candidate.stages]
    has_slow_method = any(method.spreads or isinstance(method, Foreign) for method in methods)
    has_slow_model = any(candidate.parts.classifier != AUTOMATIC for candidate in candidates)
    return has_slow_method or has_slow_model or plan.dataset.X.size > SLOW_CELLS
