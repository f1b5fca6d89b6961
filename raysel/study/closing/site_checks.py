"""What the answer asks the user to check about sites."""

from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from raysel.study.planning.plan import Plan


def site_bound_checks(plan: Plan) -> Iterator[str]:
    """For a clinical or adjusting column that only the site decides."""
    if plan.dataset.sites is None:
        return
    inputs, columns = (
        plan.problem.inputs,
        list(map(plan.dataset.encoding.column_of, plan.covariate_names)),
    )
    varies = set()
    for site in range(len(plan.site_names)):
        site_rows = inputs.covariates[inputs.sites == site]
        differ = np.fmax.reduce(site_rows, axis=0) > np.fmin.reduce(site_rows, axis=0)
        varies |= {columns[at] for at in np.flatnonzero(differ)}
    for column in dict.fromkeys(columns):
        if column not in varies:
            yield (
                f"{column} is the same for all patients of a site. Patients are compared within "
                "sites, so its effect cannot be measured, and it predicts nothing here."
            )


def suspected_site_checks(plan: Plan) -> Iterator[str]:
    """For a column that names a centre, though no site was given: does the outcome follow it?"""
    splitter = plan.problem.splitter
    rows = splitter.patients.first_row
    residuals = splitter.outcome.take(rows).residuals
    for column, values in plan.dataset.suspected_sites.items():
        codes = np.unique(np.array(values)[rows], return_inverse=True)[1]
        count = int(codes.max()) + 1
        if not 1 < count < len(rows):
            continue
        sums = np.array([np.bincount(codes, residual) for residual in residuals.T])
        between = (sums**2 / np.bincount(codes)).sum(axis=1)
        within = np.maximum((residuals**2).sum(axis=0) - between, 1e-300)
        ratios = between / (count - 1) / (within / (len(rows) - count))
        p = min(float(fdtrc(count - 1, len(rows) - count, ratios).min()) * len(ratios), 1)
        if p < 0.05:
            yield (
                f"The outcome follows {column!r} (p = {p:.2g}), so features may predict it only by "
                f"marking the site. Run again with --site {column} to compare patients within one."
            )
        else:
            yield (
                f"The outcome does not clearly follow {column!r} (p = {p:.2g}), which names a "
                f"site. --site {column} compares patients within one."
            )
