"""The frozen model: its fitted steps, predictor and link, as JSON that runs no code."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.data.encoding import Encoding
from raysel.errors import InputError
from raysel.models.fitted import FittedModel
from raysel.models.formula import formula
from raysel.models.limits import FAR, FEWEST_FOR_A_MEDIAN, implausible_rows
from raysel.models.plain import from_plain, to_plain
from raysel.models.predictors import PREDICTORS, Pickled
from raysel.outcome_kinds import KINDS
from raysel.outcomes.base import outcome_class
from raysel.preprocessing.combat import FEWEST_NEW_ROWS
from raysel.preprocessing.covariates import Terms
from raysel.preprocessing.recipe import STEPS, Inputs, Recipe
from raysel.preprocessing.scaling import Scaling, medians

if TYPE_CHECKING:
    import pandas as pd

    from raysel.data.cohort import Cohort, Needs, Values
    from raysel.data.reading import Reading

FORMAT = 3


@dataclass(frozen=True, eq=False)
class Model(FittedModel):
    @property
    def threshold(self) -> float:
        """For two classes, the probability above which a row is called positive."""
        return self.link.threshold

    @property
    def needs(self) -> Needs:
        from raysel.data.cohort import Needs

        return Needs(
            self.features,
            self.covariates,
            self.encoding,
            self.classes,
            KINDS[self.outcome].read_as,
            self.site_column,
            self.target,
        )

    def trusted(self) -> Self:
        """The same model, allowed to open its pickle if it has one."""
        predictor = self.predictor
        return (
            replace(self, predictor=predictor.trusted()) if isinstance(predictor, Pickled) else self
        )

    def read(
        self,
        source: Any,
        reading: Reading,
        values: Values | None = None,
        fills_blanks: bool = False,
    ) -> Cohort:
        """The model's columns, by name, from a DataFrame or else from the reading's files."""
        from raysel.data.cohort import load_cohort

        cohort = load_cohort(source, reading, self.needs, values, fills_blanks)
        refused, reasons = implausible_rows(self.limits, self.covariates, cohort.covariates)
        cohort = replace(cohort, refused=refused)
        same = ["These are the rows that the model was trained on, so it does too well on them."]
        notes = same if self.was_trained_on(cohort) else self._moved_features(cohort.X)
        return replace(cohort, notes=(*cohort.notes, *reasons, *notes, *self._new_sites(cohort)))

    def design(self, cohort: Cohort) -> Floats:
        """The features after every step, and then the clinical columns. Blank rows stay 0."""
        rows = np.flatnonzero(~cohort.blank)
        inputs = Inputs(cohort.X, cohort.covariates, self.site_numbers(cohort))
        parts = self.recipe.features(inputs, rows), self.recipe.clinical_values(inputs, rows)
        Z = np.zeros((len(cohort.X), len(self.features) + len(self.recipe.clinical)))
        Z[rows] = np.hstack(parts)
        return Z

    def decide(self, cohort: Cohort) -> Floats:
        """Rows x the outcome's width, with each row's site's baseline."""
        decisions = self.predictor.decide(self.design(cohort)).reshape(len(cohort.X), -1)
        return self.link.with_baselines(decisions, self.site_numbers(cohort))

    def predictions(self, cohort: Cohort, times: Sequence[float] = ()) -> pd.DataFrame:
        import pandas as pd

        link = self.link.at_times(times) if len(times) else self.link
        shown = link.columns(self.decide(cohort), self.site_numbers(cohort), self.classes)
        columns = {
            name: np.where(cohort.blank, np.nan if values.dtype.kind == "f" else "", values)
            for name, values in shown.items()
        }
        return pd.DataFrame({"id": cohort.ids} | columns, index=cohort.index)

    def formula(self) -> str | None:
        """The model in the features' own units, if it is linear or quadratic."""
        return formula(self)

    def was_trained_on(self, cohort: Cohort) -> bool:
        """Known by their statistics, since a model holds no ids.

        Any two standardised cohorts share a mean and a spread, but not a median.
        """
        rows, scaling = np.flatnonzero(~cohort.blank), self.recipe.scaling
        if len(rows) < 2:
            return False
        Z = scaling.gather(cohort.X, rows, self.recipe.columns)
        median = (scaling.fill - scaling.mean) / scaling.deviation
        return np.allclose([Z.mean(axis=0), Z.std(axis=0) - 1, medians(Z) - median], 0, atol=1e-6)

    def _moved_features(self, X: Floats) -> Iterator[str]:
        """Other units cannot be told from another scanner, so they are named and not refused."""
        typical, known, scaling = medians(X), ~np.isnan(X).all(axis=0), self.recipe.scaling
        for place in np.flatnonzero(known):
            name, new = self.features[place], typical[place]
            old, deviation = scaling.fill[place], scaling.deviation[place]
            clear_of_zero = abs(old) > 1.5 * deviation
            shrunken = len(X) >= FEWEST_FOR_A_MEDIAN and clear_of_zero and abs(new) * FAR < abs(old)
            moved = abs(new - old) > FAR * deviation
            if name not in self.encoding.indicators and (shrunken or moved):
                yield f"Check the units of {name}: median {new:.3g} here, {old:.3g} in training."

    def _sites_of(self, cohort: Cohort) -> list[str]:
        """Each row's site, spelt as in training if it was there."""
        from raysel.data.io.cells import folded

        known = {folded(name): name for name in self.sites}
        return [known.get(folded(name), name) for name in cohort.sites or [""] * len(cohort.X)]

    def site_numbers(self, cohort: Cohort) -> Ints:
        """Sites that training did not have are numbered after its own."""
        if not self.sites:
            return np.zeros(len(cohort.X), dtype=np.int64)
        numbers = {name: number for number, name in enumerate(self.sites)}
        return np.array([numbers.setdefault(name, len(numbers)) for name in self._sites_of(cohort)])

    def _new_sites(self, cohort: Cohort) -> Iterator[str]:
        if not self.sites:
            return
        if cohort.sites is None:
            yield "No site was given (--site, or sites=), so all rows count as one new site."
        names = np.array(self._sites_of(cohort))
        for name, rows in Counter(names[~cohort.blank].tolist()).items():
            site = f"The new site {name}".strip()
            if name in self.sites:
                continue
            if len(self.link.baselines):
                yield (
                    f"{site} has no baseline of its own, and gets that of all the training "
                    "patients. Its predictions may all be too high or too low."
                )
            if self.harmonizes and rows >= FEWEST_NEW_ROWS:
                yield f"{site} was harmonised from its own {rows:,} rows, without their outcomes."
            elif self.harmonizes:
                yield (
                    f"{site} has too few rows to be harmonised ({rows}, where {FEWEST_NEW_ROWS} "
                    "are needed). Its predictions may be shifted by its scanner."
                )

    def to_json(self) -> str:
        recipe = self.recipe
        fitted = {
            "clinical": list(self.clinical),
            "covariate_scaling": to_plain(recipe.covariate_scaling),
            "terms": to_plain(recipe.terms),
            "clinical_terms": self.clinical_terms,
            "steps": [to_plain(step, STEPS) for step in (recipe.scaling, *recipe.later_steps)],
            "predictor": to_plain(self.predictor, PREDICTORS),
            "link": to_plain(self.link),
        }
        named = {
            key: value for key, value in vars(self).items() if key not in ("recipe", "encoding")
        }
        named |= self.encoding.plain()
        return json.dumps({"format": FORMAT} | named | fitted, indent=1, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        check_format(stored, FORMAT, "model")
        if stored["format"] == 1:
            stored = _from_format_1(stored)
        if stored["format"] <= 2:
            stored = _from_format_2(stored)
        scaling, *later = stored["steps"]
        clinical = [stored["covariates"].index(name) for name in stored["clinical"]]
        clinical += [len(stored["covariates"]) + term for term in stored["clinical_terms"]]
        recipe = Recipe(
            np.arange(len(stored["features"])),
            from_plain(Scaling, scaling),
            tuple(from_plain(STEPS[step["kind"]], step) for step in later),
            from_plain(Scaling, stored["covariate_scaling"]),
            np.array(clinical, np.int64),
            from_plain(Terms, stored["terms"]),
        )
        return cls(
            outcome=stored["outcome"],
            target=stored["target"],
            classes=tuple(stored["classes"]),
            features=tuple(stored["features"]),
            covariates=tuple(stored["covariates"]),
            encoding=Encoding.from_plain(stored),
            limits={name: (low, high) for name, (low, high) in stored["limits"].items()},
            site_column=stored["site_column"],
            sites=tuple(stored["sites"]),
            recipe=recipe,
            predictor=from_plain(PREDICTORS[stored["predictor"]["kind"]], stored["predictor"]),
            link=from_plain(outcome_class(stored["outcome"]).link, stored["link"]),
        )


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 2 took covariates as straight lines, and knew only their means and spreads."""
    scaling = stored["covariate_scaling"]
    reaches = np.maximum(FAR * np.array(scaling["deviation"]), 1).tolist()  # a rare code is 1 away
    spans = zip(stored["covariates"], scaling["mean"], reaches, strict=True)
    limits = {name: (mean - reach, mean + reach) for name, mean, reach in spans}
    return stored | {"terms": {}, "clinical_terms": [], "limits": limits}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 knew two classes, and scaling as its only step."""
    statistics = ("fill", "mean", "deviation")
    return stored | {
        "outcome": "classes",
        "target": "",
        "covariates": [],
        "clinical": [],
        "site_column": None,
        "sites": [],
        "covariate_scaling": {name: [] for name in statistics},
        "steps": [{name: stored[name] for name in statistics}],
        "link": {"slope": stored["slope"], "intercept": stored["intercept"]},
    }


def check_format(stored: dict[str, Any], known: int, what: str) -> None:
    if stored["format"] > known:
        raise InputError(
            f"This {what} has format {stored['format']}, from a newer raysel. Upgrade to open it."
        )
