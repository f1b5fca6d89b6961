"""What a frozen model consists of."""

from dataclasses import dataclass

from raysel.data.encoding import Encoding
from raysel.models.predictors import Predictor
from raysel.outcomes.base import Link
from raysel.preprocessing.combat import Harmonization
from raysel.preprocessing.recipe import Recipe


@dataclass(frozen=True, eq=False)
class FittedModel:
    outcome: str
    target: str
    classes: tuple[str, ...]  # negative then positive, if there are two
    features: tuple[str, ...]
    covariates: tuple[str, ...]  # the clinical and the adjusting variables
    encoding: Encoding
    limits: dict[str, tuple[float, float]]  # of each covariate's plausible values
    site_column: str | None
    sites: tuple[str, ...]  # those that have a baseline, or ComBat's estimates
    recipe: Recipe
    predictor: Predictor
    link: Link

    @property
    def clinical(self) -> tuple[str, ...]:
        places = self.recipe.clinical
        return tuple(self.covariates[place] for place in places[places < len(self.covariates)])

    @property
    def clinical_terms(self) -> list[int]:
        """The recipe's terms that follow the clinical variables into the predictor."""
        return list((self.recipe.clinical[len(self.clinical) :] - len(self.covariates)).tolist())

    @property
    def harmonizes(self) -> bool:
        return any(isinstance(step, Harmonization) for step in self.recipe.later_steps)
