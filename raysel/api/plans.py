"""From a job's settings to its checked studies."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from raysel.data.dataset import Dataset
from raysel.data.reading import Reading
from raysel.errors import InputError
from raysel.study.planning.jobs import MOST_NAMED_FILES, Job, stem
from raysel.study.planning.settings import Settings

if TYPE_CHECKING:
    from raysel.study.planning.plan import Plan


def study_name(settings: Settings) -> str:
    """The name that was given; or else that of the output folder, or of the first table."""
    folder = os.path.basename(os.path.abspath(settings.out)) if settings.out else ""
    named = 0 < len(settings.tables) <= MOST_NAMED_FILES  # more may be one a patient
    return settings.name or folder or (stem(settings.tables[0]) if named else "study")


def plans_for(settings: Settings, datasets: Sequence[Dataset]) -> list[Plan]:
    from raysel.study.planning.plan import plan_study

    name, several = study_name(settings), len(datasets) > 1
    pairs = [" vs ".join(data.classes[::-1]) for data in datasets]
    names = [f"{settings.name or ''} {pair}".strip() if several else name for pair in pairs]
    return [plan_study(name, data, settings) for name, data in zip(names, datasets, strict=True)]


def check_job(job: Job) -> list[Plan]:
    """Read the job's data and check all its studies. A table is read once, however often used."""
    from raysel.data.load import load_datasets

    read: dict[tuple[object, ...], list[Dataset]] = {}
    plans = []
    for settings in job.studies:
        if job.name != study_name(settings):  # a job file, whose folder is another on a cluster
            settings = settings.model_copy(update={"out": None})
        key = tuple(getattr(settings, name) for name in Reading.model_fields)
        try:
            if key not in read:
                read[key] = load_datasets(settings)
            plans += plans_for(settings, read[key])
        except InputError as error:
            raise InputError(
                f"{settings.name}: {error}" if job.studies[1:] else str(error)
            ) from None
    name, count = Counter(plan.name for plan in plans).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} studies are named {name!r}. Give each its own name.")
    return plans
