"""A study on a back end, and what a run stores of its settings and methods."""

import pytest

from raysel.backends import open_backend
from raysel.data.load import datasets_from_memory
from raysel.study.planning.plan import plan_study
from raysel.study.planning.settings import Settings
from raysel.study.scheduler import Study, run_study
from tests.tables import KINDS, cohort

pytestmark = pytest.mark.slow


def plan_of(kind, **more):
    table, keywords = cohort(kind)
    given = {"target": keywords.pop("y"), "methods": "lasso,f_score", "trials": 6, "clinical": "f9"}
    settings = Settings(**given | keywords | more)
    (dataset,) = datasets_from_memory(table, None, None, settings)
    return plan_study(kind, dataset, settings)


@pytest.mark.parametrize("kind", KINDS)
def test_workers_give_what_the_driver_gives(kind):
    study = Study(plan_of(kind))
    with open_backend("local", 2) as backend:
        results = run_study(study, backend), run_study(study, open_backend("serial"))
    spread, alone = (result.model_dump_json(exclude={"seconds"}) for result in results)
    assert spread == alone


def test_only_settings_that_are_listed_as_safe_are_stored():
    plan = plan_of("classes", tracking_uri="http://me:hush@host", out="/home/smith")
    unstored = Settings.model_fields.keys() - plan.configuration.keys()
    assert unstored == {"out", "address", "tracking_uri"}


def test_a_methods_parts_are_fields():
    plan = plan_of("classes", methods="t_score+pearson@3", classifier="ridge,svm(C=2)")
    parts = plan.problem.candidates[1].parts
    assert (parts.stages, parts.size, parts.has_own_size) == (("t_score", "pearson"), 3, True)
    assert (parts.classifier_name, parts.classifier) == ("svm", "svm(C=2)")
