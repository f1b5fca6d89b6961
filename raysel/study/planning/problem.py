"""A study as its workers get it. This and what it imports need only NumPy, SciPy and numba."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from raysel.arrays import Floats, Ints
from raysel.models.learner import Learner
from raysel.models.predictors import Predictor
from raysel.preprocessing.recipe import Inputs, Preparation, Recipe
from raysel.resampling.splits import Splitter
from raysel.selectors.method import Method, SearchStep
from raysel.selectors.methods.univariate.all_features import AllFeaturesMethod


class ChainStage(NamedTuple):
    method: Method
    key: str  # equal for stages that rank alike


@dataclass(frozen=True)
class MethodParts:
    """What a row of the summary is made of, so that nobody need take its name apart."""

    base: str  # the name without a size or a classifier
    stages: tuple[str, ...]  # each one's name in `raysel methods`, import path or class
    classifier: str  # as it was given
    classifier_name: str  # without options; empty for an object
    size: int | None = None  # unless several are tried, or the method settles it
    has_own_size: bool = False  # whatever the study's is
    pair: str = ""  # its label in Gu et al. (2022), such as S1U2


class Candidate(NamedTuple):
    """One row of the summary."""

    name: str
    family: str  # the name without its size
    parts: MethodParts
    filters: tuple[ChainStage, ...]
    choices: tuple[
        ChainStage | None, ...
    ]  # the last stage, at each size to try; None chooses nothing
    learner: Learner
    eligible: bool  # to win

    @property
    def stages(self) -> list[ChainStage]:
        return [stage for stage in (*self.filters, *self.choices) if stage]

    @property
    def supervised(self) -> bool:
        return any(stage.method.supervised for stage in self.stages)

    @property
    def selects(self) -> bool:
        """Keeping everything is no choice, even if constant columns make it look like one."""
        return not all(isinstance(stage.method, AllFeaturesMethod) for stage in self.stages)


@dataclass(frozen=True, eq=False)
class Problem:
    inputs: Inputs
    names: tuple[str, ...]  # of the features
    preparation: Preparation
    splitter: Splitter
    candidates: tuple[Candidate, ...]
    rule: str


UnitKind = Literal[
    "trial",  # a method on the trial `number`
    "features only",  # the same, without the clinical variables
    "site",  # a method without the site `number`
    "final",  # a method on all rows
    "permutation",  # the methods `among`, on the first `number` trials
    "site marks",  # how well the features give the site away in the trial `number`
    "site marks left",  # the same, after harmonising
]


class Unit(NamedTuple):
    kind: UnitKind
    shuffle: int = 0  # of the outcome; 0 for the real one
    number: int = 0
    method: int = 0  # a place among the candidates
    choice: int | None = None  # one of its sizes, or all
    among: tuple[int, ...] = ()


class TrialResult(NamedTuple):
    """What a method gave on one split, at each size."""

    selected: Ints  # a row for each size, best first, padded with -1
    decisions: Floats  # sizes x test rows x the outcome's width
    inner_score: float  # a search's own score of its choice


class FinalFit(NamedTuple):
    """What a method gave on all rows."""

    recipe: Recipe  # of the chosen columns, best first
    predictor: Predictor
    decisions: Floats  # for the rows that it was fitted to
    path: tuple[SearchStep, ...]
