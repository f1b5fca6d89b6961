"""A job's first pass: workers read and check every study, before any is run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, starmap
from typing import TYPE_CHECKING, NamedTuple

from raysel.backends.base import Backend, UnitResult
from raysel.data.patterns import may_name_several
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.jobs.listener import Listener
from raysel.jobs.messages import Call, Outline, Source
from raysel.jobs.tasks import Round, Task, calls, reason_of, run_tasks
from raysel.storage.layout import Identities
from raysel.study.planning.capacity import MemoryNeed
from raysel.study.planning.jobs import Job, study_name
from raysel.study.planning.settings import Settings

if TYPE_CHECKING:
    from raysel.data.several import InMemory

MOST_REMARKS = 20


class JobStudy(NamedTuple):
    source: Source
    settings: Settings  # as the job gives them, so perhaps with many targets
    outline: Outline


class Survey:
    def __init__(
        self, job: Job, memory: InMemory | None, backend: Backend, listener: Listener
    ) -> None:
        """Raises InputError if no study can run."""
        self.job, self.listener = job, listener
        self.failed: dict[str, str] = {}
        self._found: dict[tuple[int, int], list[JobStudy]] = {}
        self._remarks: set[str] = set()
        self.shared = lru_cache(backend.workers + 2)(
            lambda source: backend.share(source.with_contents())
        )
        run_tasks(backend, starmap(self._read, enumerate(_with_sources(job, memory))))
        self.entries = [entry for _, entries in sorted(self._found.items()) for entry in entries]
        if not self.entries:
            name, reason = min(self.failed.items())
            raise InputError(f"{name}: {reason}" if len(self.failed) > 1 else reason)
        name, count = Counter(entry.outline.name for entry in self.entries).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} studies are named {name!r}. Give each its own name.")
        for name, reason in islice(self.failed.items(), MOST_REMARKS):
            listener.warn(f"{name} cannot be studied. {reason}")

    @property
    def identities(self) -> Identities:
        return {entry.outline.name: entry.outline.identity for entry in self.entries}

    def _read(self, number: int, study: tuple[Source, Settings]) -> Task:
        source, settings = study
        try:
            shared = self.shared(source)
        except InputError as error:
            self.failed[study_name(settings)] = str(error)
            return
        variants = [settings]
        if may_name_several(settings.target) or (
            source.memory and source.memory.has_several_outcomes
        ):
            [found] = yield Round(calls(shared, [Call("targets_of")]))
            if found.status != "ok":
                self.failed[study_name(settings)] = reason_of(found)
                return
            if found.value != [settings.target]:
                prefix = f"{settings.name} " if len(self.job.studies) > 1 else ""
                variants = [
                    settings.model_copy(update={"target": target, "name": prefix + target})
                    for target in found.value
                ]
        places = {variant.target: place for place, variant in enumerate(variants)}

        def enter(result: UnitResult) -> None:
            outlines, remarks = result.value
            place = places[result.unit.arguments[0].target]
            self._found[number, place] = [
                JobStudy(source, settings, outline) for outline in outlines
            ]
            self._remark(remarks)
            self.listener.progress(
                "reading", len(self._found), max(len(variants), len(self.job.studies))
            )

        surveys = (Call("survey", (variant,)) for variant in variants)
        for failure in (yield Round(calls(shared, surveys), enter)):
            self.failed[study_name(failure.unit.arguments[0])] = reason_of(failure)

    def _remark(self, lines: Iterable[str]) -> None:
        for line in lines:
            if line not in self._remarks and len(self._remarks) < MOST_REMARKS:
                self._remarks.add(line)
                self.listener.remark(line)


def _with_sources(job: Job, memory: InMemory | None) -> Iterator[tuple[Source, Settings]]:
    """Studies that read alike share a source. Those of one table know each other's outcomes."""
    outcomes: dict[str, set[str]] = {}
    for settings in job.studies:
        for table in settings.tables:
            outcomes.setdefault(table, set()).update(
                filter(None, (settings.target, settings.event))
            )
    known: dict[Reading, Source] = {}
    for settings in job.studies:
        reading = Reading.model_construct(
            **{key: getattr(settings, key) for key in Reading.model_fields}
        )
        others = {name for table in settings.tables for name in outcomes[table]}
        others -= {settings.target, settings.event}
        yield (
            known.setdefault(reading, Source(reading, tuple(sorted(others)), memory)),
            job.named(settings),
        )


def first_need(job: Job) -> MemoryNeed:
    """Of the first study that can run, read here. Raises InputError if none can."""
    from raysel.jobs import work

    errors = []
    for source, settings in _with_sources(job, None):
        try:
            targets = work.targets_of(source)
        except InputError as error:
            errors.append(error)
            continue
        for target in targets:
            try:
                return (
                    work.survey(source, settings.model_copy(update={"target": target}))
                    .outlines[0]
                    .memory
                )
            except InputError as error:
                errors.append(error)
    raise errors[0]
