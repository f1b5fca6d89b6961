"""A study that has been checked and is ready to run."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.dataset import Dataset
from raysel.errors import InputError
from raysel.outcomes.base import FEWEST_CASES, FEWEST_PATIENTS, Outcome, outcome_class
from raysel.preprocessing.recipe import Inputs, Preparation
from raysel.preprocessing.scaling import columns_with_gaps, rows_without_gaps
from raysel.resampling.given import splits_of
from raysel.resampling.patients import Patients
from raysel.resampling.splits import Splitter
from raysel.study.planning.candidates import candidates_for, named_chains
from raysel.study.planning.jobs import public_names, study_name
from raysel.study.planning.learners import classifier_terms
from raysel.study.planning.own_code import fingerprint
from raysel.study.planning.problem import Problem
from raysel.study.planning.settings import Design, Settings, identity_of
from raysel.study.planning.syntax import PLAIN, imported
from raysel.study.planning.trials import Trials

USUAL_TRIALS, FEWEST_TRIALS = 100, 10
PATIENT_TRIALS = 200_000  # a larger cohort's trials vary less, so it gets fewer
# Beside the design, a run stores these alone. An address or a path can hold a key or name a person.
SAFE_TO_STORE = (
    *("name", "target", "event", "follow_up", "positive", "classes", "id", "group", "site"),
    *("clinical", "adjust", "feature", "drop", "missing", "encoding", "transpose", "long"),
    *("stack", "sheet", "min_icc"),
    *("backend", "workers", "tracking", "experiment", "track_training_rows"),
)


@dataclass(frozen=True, eq=False)
class Plan:
    name: str
    dataset: Dataset
    settings: Settings
    problem: Problem
    trials: Trials
    covariate_names: tuple[str, ...]
    site_names: tuple[str, ...]

    @cached_property
    def data_hash(self) -> str:
        data = self.dataset
        digest = hashlib.sha256(json.dumps([data.features, data.classes, data.sites]).encode())
        for array in (data.X, data.y, data.groups, data.event, self.problem.inputs.covariates):
            if array is not None and array.size:
                digest.update(np.ascontiguousarray(array).data)
        if data.clinical or data.adjust:
            roles = [covariates and covariates.names for covariates in (data.clinical, data.adjust)]
            digest.update(json.dumps(roles).encode())
        return digest.hexdigest()

    @cached_property
    def configuration(self) -> dict[str, Any]:
        """The settings as JSON, with files by their names alone."""
        settings = self.settings
        values = {key: getattr(settings, key) for key in (*Design.model_fields, *SAFE_TO_STORE)}
        values |= {"trials": len(self.trials), "outcome": self.dataset.kind}
        for key in ("methods", "references"):
            objects = named_chains([m for m in values[key] if not isinstance(m, str)])
            values[key] = [m if isinstance(m, str) else next(objects).text for m in values[key]]
        values["classifier"] = ",".join(t.text for t in classifier_terms(self.settings.classifier))
        if own_code := self._own_code():
            values["own code"] = fingerprint(own_code)
        if given := self.problem.splitter.given:
            rows = np.concatenate([np.append(side, -1) for split in given for side in split])
            values["cv"] = (
                f"{type(values['cv']).__name__} {hashlib.sha256(rows.data).hexdigest()[:12]}"
            )
        values["tables"], values["retest"] = map(public_names, (settings.tables, settings.retest))
        values["labels"] = public_names([settings.labels])[0] if settings.labels else None
        return dict(json.loads(json.dumps(values)))

    def _own_code(self) -> list[Any]:
        """The objects that the user gave, or named by import path."""
        settings = self.settings
        chains = named_chains([*settings.methods, *settings.references])
        terms = [term for given in chains for term in given.chain.terms]
        found: list[Any] = []
        for name, options, _ in (*terms, *classifier_terms(settings.classifier)):
            found += [imported(name)] if "." in name else []
            found += [value for value in options.values() if not isinstance(value, PLAIN)]
        return found

    @property
    def identity(self) -> dict[str, Any]:
        """What must be equal for two runs to be the same study."""
        return identity_of(self.data_hash, self.configuration)


def plan_study(name: str, dataset: Dataset, settings: Settings) -> Plan:
    """Raises InputError for anything that can be seen to be wrong before work starts."""
    site_names, sites = np.unique(dataset.sites or [""] * len(dataset.X), return_inverse=True)
    outcome = outcome_class(dataset.kind).of(dataset, sites, settings.times)
    if settings.times and outcome.horizon is None:
        raise InputError("--times is for survival, which needs --event.")
    splitter = Splitter(
        outcome,
        dataset.groups,
        settings.seed,
        "kfold" if isinstance(settings.cv, int) else settings.resampling,
        settings.train_size,
        settings.cv if isinstance(settings.cv, int) else settings.folds,
        ()
        if isinstance(settings.cv, int | None)
        else splits_of(settings.cv, dataset.X, outcome, dataset.groups),
        untested=_unadjustable_rows(dataset, outcome),
    )
    _check_sites(dataset, settings, splitter)
    names, covariates = _covariates(dataset)
    preparation = Preparation(
        columns_with_gaps(dataset.X),
        _places(names, dataset.clinical.names if dataset.clinical else ()),
        _places(names, dataset.adjust.names if dataset.adjust else ()),
        settings.harmonize == "combat",
    )
    candidates = candidates_for(settings, len(dataset.features), outcome, bool(dataset.clinical))
    inputs = Inputs(dataset.X, covariates, sites)
    problem = Problem(inputs, dataset.features, preparation, splitter, candidates, settings.rule)
    trials = Trials(splitter, _trial_count(settings, splitter))
    _check_trials(trials, settings)
    return Plan(name, dataset, settings, problem, trials, names, tuple(site_names.tolist()))


def _unadjustable_rows(dataset: Dataset, outcome: Outcome) -> Ints | None:
    """A row's features keep the age that it lacks, and a test on it would credit them with that."""
    if dataset.adjust is None:
        return None
    gaps = np.isnan(dataset.adjust.values)
    known = rows_without_gaps(dataset.adjust.values)
    if not outcome.take(known).can_be_tested(dataset.groups[known], len(outcome)):
        worst = dataset.encoding.column_of(dataset.adjust.names[gaps.sum(axis=0).argmax()])
        raise InputError(
            f"Only {len(known):,} of {len(outcome):,} rows have every --adjust value, and only "
            f"those can test a model. That needs {FEWEST_PATIENTS} patients, and {FEWEST_CASES} of "
            f"them with an event or in the smaller class. {worst!r} has the most gaps: fill them "
            "in, or leave it out."
        )
    return np.flatnonzero(gaps.any(axis=1)) if gaps.any() else None


def _trial_count(settings: Settings, splitter: Splitter) -> int:
    if splitter.given:
        return len(splitter.given)
    if splitter.resampling == "site":
        return int(splitter.outcome.sites.max()) + 1
    usual = min(max(PATIENT_TRIALS // splitter.patients.count, FEWEST_TRIALS), USUAL_TRIALS)
    count = settings.trials or usual
    if splitter.resampling == "kfold":  # whole repeats
        if not 2 <= splitter.folds <= splitter.patients.count:
            raise InputError(
                f"Cannot cut {splitter.patients.count} patients into {splitter.folds} folds."
            )
        return -(-count // splitter.folds) * splitter.folds
    return count


def _covariates(dataset: Dataset) -> tuple[tuple[str, ...], Floats]:
    """The clinical and the adjusting variables, each once."""
    columns = {
        name: covariates.values[:, place]
        for covariates in filter(None, (dataset.clinical, dataset.adjust))
        for place, name in enumerate(covariates.names)
    }
    return tuple(columns), np.column_stack([np.empty((len(dataset.X), 0)), *columns.values()])


def _places(names: tuple[str, ...], wanted: tuple[str, ...]) -> Ints:
    return np.array([names.index(name) for name in wanted], dtype=np.int64)


def _check_sites(dataset: Dataset, settings: Settings, splitter: Splitter) -> None:
    outcome = splitter.outcome
    if dataset.sites is None:
        if settings.harmonize or settings.resampling == "site":
            flag = "--harmonize" if settings.harmonize else "--resampling site"
            raise InputError(f"{flag} needs the site column: name it with --site.")
    elif not outcome.sites.any():
        raise InputError("Leaving one site out needs two sites, but the site column has one value.")
    elif outcome.sites.max() >= splitter.patients.count / 2:
        raise InputError("The site column has a value for nearly every patient, as an id has.")
    elif np.abs(outcome.residuals).max() < 1e-9 * np.abs(outcome.pooled().residuals).max():
        raise InputError(
            "The site is the outcome: patients of one site never differ, so nothing can tell a "
            "signature from a scanner."
        )


def _check_trials(trials: Trials, settings: Settings) -> None:
    if trials.averaging.count < 2:
        raise InputError(
            f"Only {trials.averaging.count} of the {len(trials)} trials can be scored: a test part "
            "needs patients of one site whose outcomes differ. Use larger test parts."
        )
    first = trials.averaging.scored[0]
    tested = Patients(
        trials.outcomes[first].labels, trials.splitter.groups[trials.test_rows[first]]
    )
    if settings.test_sets > 1 and tested.in_smallest_class() < settings.test_sets:
        raise InputError(f"Too few patients of one class to fill {settings.test_sets} test sets.")


def plans_for(settings: Settings, datasets: Sequence[Dataset]) -> list[Plan]:
    name, several = study_name(settings), len(datasets) > 1
    pairs = [" vs ".join(data.classes[::-1]) for data in datasets]
    names = [f"{settings.name or ''} {pair}".strip() if several else name for pair in pairs]
    return [plan_study(name, data, settings) for name, data in zip(names, datasets, strict=True)]
