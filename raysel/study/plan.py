"""A study that has been checked and is ready to run."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from raysel.data.dataset import Dataset
from raysel.errors import InputError
from raysel.scoring.patients import Patients
from raysel.selectors.scaling import columns_with_gaps
from raysel.study.candidates import candidates_for, judge_for, wishes
from raysel.study.settings import Design, Settings
from raysel.study.splits import Splitter
from raysel.study.work import Problem


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    dataset: Dataset
    settings: Settings
    problem: Problem

    @cached_property
    def data_hash(self) -> str:
        data = self.dataset
        digest = hashlib.sha256(json.dumps([data.features, data.classes, data.sites]).encode())
        for array in (data.X, data.y, data.groups):
            digest.update(array.data)
        return digest.hexdigest()

    @cached_property
    def configuration(self) -> dict[str, Any]:
        """The settings as JSON. Files go by name alone: paths can name people or hold keys."""
        values = dict(self.settings)
        for key in ("methods", "references"):
            objects = (
                wish.text for wish in wishes([m for m in values[key] if not isinstance(m, str)])
            )
            values[key] = [m if isinstance(m, str) else next(objects) for m in values[key]]
        for key in ("tables", "retest"):
            values[key] = [_file_name(source) for source in values[key]]
        values["labels"] = values["labels"] and _file_name(values["labels"])
        for key in ("out", "address", "tracking_uri"):
            del values[key]
        return dict(json.loads(json.dumps(values)))

    @property
    def identity(self) -> dict[str, Any]:
        """What must be equal for two runs to be the same study."""
        return identity_of(self.data_hash, self.configuration)


def identity_of(data_hash: str, configuration: dict[str, Any]) -> dict[str, Any]:
    identity = {"data": data_hash} | {
        key: configuration[key] for key in Design.model_fields if key in configuration
    }
    for key in ("methods", "references"):  # however they were split between flags
        identity[key] = ",".join(configuration[key]).replace(" ", "")
    return identity


def plan_study(name: str, dataset: Dataset, settings: Settings) -> Plan:
    """Raises InputError for anything that can be seen to be wrong before work starts."""
    splitter = Splitter(
        dataset.y, dataset.groups, settings.seed, settings.resampling, settings.train_size
    )
    problem = Problem(
        dataset.X,
        columns_with_gaps(dataset.X),
        None if dataset.sites is None else np.unique(dataset.sites, return_inverse=True)[1],
        splitter,
        candidates_for(settings, len(dataset.features)),
        judge_for(settings.classifier),
    )
    if problem.sites is not None and not problem.sites.any():
        raise InputError("Leaving one site out needs two sites, but the site column has one value.")
    if problem.sites is not None and problem.sites.max() >= splitter.patients.count / 2:
        raise InputError("The site column has a value for nearly every patient, as an id has.")
    if settings.test_sets > 1:
        tested = splitter.trial(0).test
        if (
            Patients(dataset.y[tested], dataset.groups[tested]).in_smaller_class()
            < settings.test_sets
        ):
            raise InputError(
                f"Too few patients of one class to fill {settings.test_sets} test sets."
            )
    return Plan(name, dataset, settings, problem)


def _file_name(source: str) -> str:
    return os.path.basename(source.partition("?")[0])
