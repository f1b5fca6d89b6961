"""Method names, settings and job files."""

from pathlib import Path

import pytest

from raysel.errors import InputError
from raysel.study.planning.candidates import ANY_SIZE, candidates_for
from raysel.study.planning.jobs import load_job
from raysel.study.planning.learners import judges_for
from raysel.study.planning.settings import Settings, validated
from tests.tables import frame, plans_of, with_outcome

JOBS = Path(__file__).parents[2] / "jobs"
OUTCOME = with_outcome("classes")[1]


def candidates(d=100, **settings):
    return {
        c.name: [s.method for s in c.stages]
        for c in candidates_for(
            validated(Settings, {"n_features": 10} | settings), d, OUTCOME, False
        )
    }


@pytest.mark.parametrize(("d", "keep"), [(1000, 50), (61, 31), (12, 10)])
def test_the_first_stage_keeps_what_the_rule_says(d, keep):
    first, second = candidates(d, methods="t_score+spec")["t_score+spec"]
    assert (first.n_features, second.n_features) == (keep, 10)


def test_keep_sizes_only_the_filters():
    found = candidates(
        methods="t_score+apriori, all_features, t_score+all_features",
        references="lasso@10",
        keep=8,
        n_features=3,
    )
    sizes = [[stage.n_features for stage in stages] for stages in found.values()]
    assert sizes == [[8, 3], [ANY_SIZE], [8, ANY_SIZE], [10]]


def test_a_filter_filters_before_a_selector_with_its_own_size():
    ((first, _),) = candidates(1000, methods="t_score+sklearn.feature_selection.SelectFpr").values()
    assert first.n_features == 50


def test_options_sizes_groups_and_import_paths():
    found = candidates(
        methods="apriori(metric=accuracy, weights=[1,0,1]), lasso@5, baselines,"
        "sklearn.feature_selection:SelectKBest",
        n_features=7,
    )
    apriori, lasso, *baselines, foreign = (stages[0] for stages in found.values())
    assert (apriori.metric, apriori.weights, apriori.n_features) == ("accuracy", (1, 0, 1), 7)
    assert (lasso.n_features, len(baselines), foreign.selector.k) == (5, 8, 7)
    assert len(candidates(methods="all")) == 69
    assert candidates(methods="narrow = apriori(beam=5)")["narrow"][0].beam == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"methods": "tscore"}, "Did you mean 't_score'"),
        ({"methods": ["a = lasso", "a = spec"]}, "Two different methods"),
        ({"methods": "t_score@5+spec"}, "end of a chain"),
        ({"methods": "lasso(n_features=3)@5"}, "its own size"),
        ({"methods": "lasso+"}, "Cannot read"),
        ({"methods": "apriori(bean=3)"}, "Did you mean 'beam'"),
        ({"methods": "apriori(metric=f1)"}, "metric cannot be 'f1'"),
        ({"methods": "apriori(weights=(0,0,0))"}, "weights"),
        ({"methods": "os.system(command='true')"}, "not a scikit-learn estimator"),
        ({"methods": "nowhere.Selector"}, "Cannot import"),
        ({"methods": [object()]}, "not a scikit-learn selector"),
        ({"n_features": 100}, "Cannot choose 100 of 100"),
        ({"n_features": 0}, "n_features cannot be 0"),
        ({"n_features": "auto,3"}, "not both"),
        ({"keep": 3}, "fewer than the 10"),
        ({"trails": 3}, "Did you mean 'trials'"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        candidates(**settings)


@pytest.mark.parametrize(
    "text", ["xgboost", "svm(C=-1)", "svm(cost=1)", "svm+tree", "sklearn.svm.SVR"]
)
def test_wrong_classifiers_are_refused(text):
    with pytest.raises(InputError):
        judges_for([text], OUTCOME)


def test_a_job_crosses_tables_and_studies(tmp_path):
    for name in "ab":
        frame().to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "job.toml").write_text(
        'each = ["*.csv"]\ntarget = "outcome"\ntrials = 9\n'
        '[[studies]]\nname = "three"\nn_features = 3\n[[studies]]\nname = "few"\ntrials = 2\n'
    )
    plans = plans_of(load_job(tmp_path / "job.toml", {"seed": 4}))
    assert [(p.name, p.settings.trials, p.settings.seed) for p in plans] == [
        ("a three", 9, 4),
        ("a few", 2, 4),
        ("b three", 9, 4),
        ("b few", 2, 4),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n_feature = 3", "Did you mean 'n_features'"),
        ("[[studies]]\nclasifier = 'svm'", "Did you mean 'classifier'"),
        ("[[studies]]\nbackend = 'ray'", "whole job"),
        ("each = 'none*.csv'", "No file matches"),
        ("trials = ", "Cannot read"),
    ],
)
def test_mistakes_in_a_job_file_are_named(tmp_path, text, message):
    (tmp_path / "job.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_job(tmp_path / "job.toml")


@pytest.mark.parametrize("path", sorted(JOBS.glob("*.toml")), ids=lambda path: path.name)
def test_the_example_jobs_are_ready_to_run(path):
    assert plans_of(load_job(path))


def test_a_jobs_paths_and_patterns_start_at_its_folder(tmp_path):
    folder = tmp_path / "study [2024]"
    for site in ("north", "south"):
        (folder / site).mkdir(parents=True)
        (folder / site / "ct.csv").touch()
    (folder / "job.toml").write_text("each = '*/ct.csv'\ntracking_uri = 'runs.db'")
    job = load_job(folder / "job.toml")
    assert [study.name for study in job.studies] == ["north ct", "south ct"]
    assert job.execution.tracking_uri == str(folder / "runs.db")
