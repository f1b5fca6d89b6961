"""What a result says of the data and the settings."""

import platform
from functools import cache
from importlib.metadata import version

import numpy as np

from raysel import __version__
from raysel.arrays import Ints
from raysel.data.dataset import Dataset
from raysel.data.findings import Code
from raysel.data.sentences import sentences
from raysel.preprocessing.scaling import NO_COLUMNS, rows_without_gaps
from raysel.study.closing.description import describe
from raysel.study.closing.signature import MOST_DESCRIBED
from raysel.study.closing.site_checks import site_bound_checks, suspected_site_checks
from raysel.study.planning.plan import Plan
from raysel.study.planning.problem import FinalFit
from raysel.study.result.entries import Description, RetestSummary
from raysel.study.result.sections import StudyInput


def input_section(plan: Plan, final: FinalFit | None) -> StudyInput:
    data, splitter = plan.dataset, plan.problem.splitter
    outcome, covariates = splitter.outcome, plan.problem.inputs.covariates
    counts = np.bincount(outcome.labels, minlength=len(data.classes)).tolist()
    return StudyInput(
        name=plan.name,
        outcome=outcome.kind,
        metric=outcome.metric,
        n_samples=len(outcome),
        n_patients=splitter.patients.count,
        events=outcome.events(data.groups),
        n_features=len(data.features),
        target=data.target,
        event=data.encoding.event_column,
        classes=dict(zip(data.classes, counts, strict=False)),
        positive=outcome.positive_class(data.classes),
        horizon=outcome.horizon,
        cohort=cohort_description(plan, final.recipe.columns if final else NO_COLUMNS),
        clinical=list(data.clinical.names if data.clinical else ()),
        adjusted_for=list(data.adjust.names if data.adjust else ()),
        covariate_columns={name: data.encoding.column_of(name) for name in plan.covariate_names},
        complete_rows=len(rows_without_gaps(covariates)) if covariates.shape[1] else None,
        tested_rows=len(plan.trials.tested[1]),
        columns_read=data.columns_read,
        columns=dict(data.schema),
        set_aside=data.set_aside,
        retest=_retest(data) if plan.settings.retest else None,
        missing_values=int(np.isnan(data.X[:, plan.problem.preparation.to_fill]).sum()),
        train_rows=plan.trials.mean_train,
        test_rows=plan.trials.mean_test,
        notes=list(data.notes),
        checks=[*data.checks, *suspected_site_checks(plan), *site_bound_checks(plan)],
        configuration=plan.configuration,
        data_hash=plan.data_hash,
        versions=_versions(),
    )


def cohort_description(plan: Plan, columns: Ints) -> Description:
    """The sites, the clinical and adjusting variables, and these features."""
    data, outcome = plan.dataset, plan.problem.splitter.outcome
    sites = {
        f"{data.site_column or 'site'}={name}": (outcome.sites == place).astype(np.float64)
        for place, name in enumerate(plan.site_names if data.sites else ())
    }
    variables = sites | dict(
        zip(plan.covariate_names, plan.problem.inputs.covariates.T, strict=True)
    )
    variables |= {data.features[column]: data.X[:, column] for column in columns[:MOST_DESCRIBED]}
    return describe(outcome, data.groups, data.classes, data.target, variables, {})


def _retest(data: Dataset) -> RetestSummary:
    findings = [finding for finding in data.findings if finding.code is Code.RETESTED]
    dropped = sum(reason.code is Code.LOW_ICC for reason in data.reasons.values())
    return RetestSummary(dropped=dropped, notes=list(sentences(findings, "note")))


@cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")}
    return {"raysel": __version__, "python": platform.python_version()} | libraries
