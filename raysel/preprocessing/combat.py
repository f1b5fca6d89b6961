"""ComBat (Johnson et al. 2007; Fortin et al. 2018): each site's shift and spread, taken out."""

from dataclasses import dataclass, field

import numpy as np

from raysel.arrays import Flags, Floats, Ints
from raysel.preprocessing.adjustment import slopes_within_sites
from raysel.preprocessing.step import Context, FittedStep

FEWEST_NEW_ROWS = 10  # from which a site that training never saw is estimated
PRIOR_ROWS = 2  # a new site's estimates are pulled as if this many ordinary rows were among its own
TOLERANCE, MOST_STEPS = 1e-6, 200


@dataclass(frozen=True, eq=False)
class Harmonization(FittedStep):
    sites: Ints = field(metadata={"by_feature": False})  # those of the training rows
    mean: Floats
    slopes: Floats  # covariates x features: the effects that are kept
    deviation: Floats
    shifts: Floats  # sites x features, in deviations
    spreads: Floats

    def apply(self, Z: Floats, context: Context) -> Floats:
        # Without covariates, JSON has lost the slopes' shape.
        kept = self.mean + context.covariates @ self.slopes.reshape(-1, len(self.mean))
        errors = (Z - kept) / self.deviation
        places = {site: place for place, site in enumerate(self.sites.tolist())}
        for site in np.unique(context.sites).tolist():
            rows = context.sites == site
            site_errors = errors[rows]
            if site in places:
                errors[rows] = (site_errors - self.shifts[places[site]]) / self.spreads[
                    places[site]
                ]
            elif len(site_errors) >= FEWEST_NEW_ROWS:
                site_errors -= site_errors.sum(axis=0) / (len(site_errors) + PRIOR_ROWS)
                squares = (site_errors**2).sum(axis=0) + PRIOR_ROWS
                errors[rows] = site_errors / np.sqrt(squares / (len(site_errors) - 1 + PRIOR_ROWS))
        errors *= self.deviation
        errors += kept
        return np.asarray(errors)


def fit_harmonization(Z: Floats, context: Context, spared: Flags) -> Harmonization:
    """Z's columns must be standardised. Those `spared` stay as they are at these sites."""
    sites, place = np.unique(context.sites, return_inverse=True)
    members = np.eye(len(sites))[place]
    sizes = members.sum(axis=0)[:, None]
    slopes = slopes_within_sites(context.covariates, Z, context.sites)
    errors = Z - context.covariates @ slopes
    site_means = members.T @ errors / sizes
    mean = (sizes * site_means).sum(axis=0) / len(Z)
    errors -= site_means[place]
    squares = members.T @ np.square(errors, out=errors)
    variance = squares.sum(axis=0) / len(Z)
    informative = variance > 1e-12 * Z.var(axis=0) + 1e-30  # the others hold nothing but the site
    deviation = np.sqrt(np.where(informative, variance, 1.0))
    shifts, spreads = (site_means - mean) / deviation, np.ones(squares.shape)
    shifts[:, spared], informative = 0, informative & ~spared
    if informative.any() and len(sites) > 1:
        shifts[:, informative], spreads[:, informative] = _shrunk(
            shifts[:, informative], (squares / deviation**2)[:, informative], sizes
        )
    return Harmonization(sites, mean, slopes, deviation, shifts, spreads)


def _shrunk(shifts: Floats, squares: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """Each site's shifts and spreads, pulled towards those of its other features."""
    # A feature that is constant in a site, as all are in a site of one row, shows no spread.
    variances = np.where(squares > 1e-12, squares / np.maximum(sizes - 1, 1), 1.0)
    if shifts.shape[1] < 2:
        return shifts, np.sqrt(variances)
    usual_shift = shifts.mean(axis=1, keepdims=True)
    shift_variance = shifts.var(axis=1, ddof=1, keepdims=True)
    usual = variances.mean(axis=1, keepdims=True)
    shape = 2 + usual**2 / np.maximum(variances.var(axis=1, ddof=1, keepdims=True), 1e-12)
    weight = sizes * shift_variance
    for _ in range(MOST_STEPS):
        pulled = (weight * shifts + variances * usual_shift) / (weight + variances)
        errors = squares + sizes * (shifts - pulled) ** 2
        before, variances = variances, (errors / 2 + usual * (shape - 1)) / (sizes / 2 + shape - 1)
        if np.abs(variances / before - 1).max() < TOLERANCE:
            break
    return pulled, np.sqrt(variances)
