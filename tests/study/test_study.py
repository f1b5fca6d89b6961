import os
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectFdr, SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import raysel
from raysel.selectors import KernelApriori, PearsonScore, TScore
from tests.tables import frame, planted

pytestmark = pytest.mark.slow


def compare(*data, **settings):
    return raysel.compare(*data, **{"trials": 8, "n_features": 3, "backend": "serial"} | settings)


def test_every_trial_equals_a_scikit_learn_pipeline_on_its_training_rows():
    X, y = planted()
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    result = compare(X, y, methods="t_score+pearson", classifier="ridge")
    chosen, f1 = [], []
    for trial in result.trials.itertuples():
        test, train = trial.test_rows, np.setdiff1d(np.arange(80), trial.test_rows)
        assert (len(test), y[test].sum()) == (24, 10)
        steps = SimpleImputer(strategy="median"), TScore(12), PearsonScore(3), StandardScaler()
        pipeline = make_pipeline(*steps, Ridge()).fit(X[train], y[train])
        assert set(trial.selected) == set(pipeline[:-1].get_feature_names_out())
        assert trial.auc == pytest.approx(roc_auc_score(y[test], pipeline.predict(X[test])))
        chosen.append([f"x{j}" in trial.selected for j in range(24)])
        midway = pd.Series(pipeline.predict(X[train])).groupby(y[train]).mean().mean()
        f1.append(f1_score(y[test], pipeline.predict(X[test]) > midway))
    row = result.row()
    assert row["stability"] == pytest.approx(raysel.stability(chosen).value)
    assert row["score"] == pytest.approx(result.trials["auc"].mean() * row["stability"])
    assert (row["f1"], row["f1_sd"]) == pytest.approx((np.mean(f1), np.std(f1, ddof=1)))
    assert result.auc.value == pytest.approx(row["auc"])  # one method: no choice to correct for


def test_the_default_study_ranks_and_marks_twins():
    result = compare(*planted())
    summary = result.summary.set_index("method")
    assert len(summary) == 28 and result.best == summary.index[0] and result.signal
    assert summary.query("status == 'ok'")["auc"][1:].is_monotonic_decreasing
    assert summary.loc["fisher_score+udfs", "twin_of"] == "f_score+udfs"
    assert summary.loc["t_score+pearson", "label"] == "S2U6"
    assert set(result.features) == {"x0", "x1", "x2"}
    assert result.shuffled_stability < result.stability.value
    assert "lasso" in [result.best, *(c.method for c in result.comparisons)]


@pytest.mark.ray
def test_results_are_identical_on_every_back_end():
    X, y = planted(effect=0.8)
    methods = ["grid", "stable_signature", "t_score+apriori", SelectKBest(k=2)]
    places = [("serial", None), ("local", 2), ("local", 3), ("ray", 2)]
    studies = [
        [
            compare(X, y, methods=methods, backend=backend, workers=workers, trials=4),
            raysel.search(X, y, backend=backend, workers=workers, trials=2),
        ]
        for backend, workers in places
    ]
    for first, *others in zip(*studies, strict=True):
        for other in others:
            assert other.trials.drop(columns="seconds").to_json(
                double_precision=15
            ) == first.trials.drop(columns="seconds").to_json(double_precision=15)
            assert (other.auc, other.features, other.path) == (
                first.auc,
                first.features,
                first.path,
            )


def test_a_method_does_not_depend_on_its_company():
    X, y = planted(effect=0.5)
    alone, among = (compare(X, y, methods=m).row("relieff+mcfs") for m in ("relieff+mcfs", "grid"))
    assert (alone["auc"], alone["stability"]) == (among["auc"], among["stability"])


@pytest.mark.parametrize("resampling", ["split", "bootstrap"])
def test_patients_stay_on_one_side(resampling):
    random = np.random.default_rng(0)
    X = random.normal(size=(50, 60)).repeat(4, axis=0) + 0.01 * random.normal(size=(200, 60))
    groups = np.arange(50).repeat(4)
    settings = {"methods": "lasso", "n_features": 15, "trials": 30, "resampling": resampling}
    result = compare(X, groups % 2, groups=groups, **settings)
    assert all(set(np.bincount(groups[rows])) <= {0, 4} for rows in result.trials["test_rows"])
    for trial in result.trials.itertuples():
        pairs = set(zip(groups[trial.test_rows], trial.test_patients, strict=True))
        assert len(pairs) == len(set(trial.test_patients)) == len(trial.test_rows) / 4
    assert not result.signal


def test_noise_gives_no_signal_and_less_than_the_best_auc():
    results = [compare(*planted(60, 40, seed, 0), trials=12, seed=seed) for seed in range(12)]
    headline = np.mean([result.auc.value for result in results])
    assert sum(result.signal for result in results) <= 1
    assert abs(headline - 0.5) < 0.05
    assert headline < np.mean([result.summary["auc"].max() for result in results]) - 0.03


def test_the_interval_follows_patients_not_trials():
    def width(n, trials):
        auc = compare(*planted(n, effect=0.7), methods="lasso", trials=trials).auc
        return auc.high - auc.low

    assert width(100, 200) > 0.85 * width(100, 40)
    assert width(400, 40) < 0.65 * width(100, 40)


def test_permutations():
    settings = {"methods": "lasso,t_score", "permutations": 19}
    assert compare(*planted(), **settings).permutation_p == 1 / 20
    assert compare(*planted(effect=0), **settings).permutation_p > 0.05


def test_several_sizes_equal_separate_studies():
    X, y = planted()
    together = compare(X, y, methods="lasso,f_score+ndfs", n_features="2,4")
    for k in (2, 4):
        apart = compare(X, y, methods="lasso,f_score+ndfs", n_features=k)
        for name in ("lasso", "f_score+ndfs"):
            assert together.row(f"{name}@{k}")["score"] == apart.row(name)["score"]


def test_near_copies_share_their_votes():
    X, y = planted(effect=0)
    X[:, 0] = 2 * y + np.random.default_rng(1).normal(size=80)
    X[:, 1] = -X[:, 0] + np.random.default_rng(2).normal(0, 0.05, size=80)
    result = compare(X, y, methods="t_score", n_features=1, trials=30)
    (feature,) = result.signature
    assert {feature.name, *feature.near_copies} == {"x0", "x1"}
    assert feature.frequency < feature.joint_frequency == 1
    assert result.stability.value < result.row()["stability_correlation_aware"] == 1


def test_leaving_sites_out_shows_a_site_that_differs():
    X, y = planted(120)
    sites = np.array(["a", "b", "c", "d", "odd"])[np.arange(120) // 24]
    result = compare(X, np.where(sites == "odd", 1 - y, y), sites=sites, methods="t_score")
    assert [site.auc.value > 0.5 for site in result.sites] == [True] * 4 + [False]


def test_failing_stuck_and_crashing_methods_keep_their_rows():
    def scoring(trouble):
        def score(X, y):
            return trouble()

        score.__qualname__ = trouble.__name__
        return SelectKBest(score)

    def fails():
        raise ValueError("no good")

    def hangs():
        time.sleep(600)

    def dies():
        os._exit(1)

    methods = ["lasso", *map(scoring, (fails, hangs, dies))]
    result = compare(*planted(), methods=methods, backend="local", time_limit=4, trials=2)
    rows = result.summary.set_index(
        result.summary["method"].str.extract("(lasso|fails|hangs|dies)")[0]
    )
    assert result.best == "lasso"
    assert rows["status"].to_dict() == {
        "lasso": "ok",
        "fails": "failed",
        "hangs": "excluded",
        "dies": "failed",
    }
    assert "no good" in rows.loc["fails", "reason"] and "time limit" in rows.loc["hangs", "reason"]


def test_a_study_in_which_every_method_fails():
    result = compare(*planted(effect=0), methods="apriori(min_support=1)")
    assert (result.best, result.features, result.signal, result.model) == (None, [], False, None)
    assert "No reliable signature" in repr(result)


def test_a_search_is_judged_on_held_out_rows_beside_lasso():
    result = raysel.search(
        *planted(effect=0.6), "apriori", trials=10, backend="serial", n_features=4
    )
    statuses = dict(zip(result.summary["method"], result.summary["status"], strict=True))
    assert statuses == {"apriori": "ok", "lasso@5": "reference", "lasso@10": "reference"}
    assert result.auc.value == pytest.approx(result.row()["auc"])
    assert result.row()["inner_score"] > result.auc.value
    assert set(result.path[-1].features) == set(result.features)


def test_each_pair_of_classes_is_a_study():
    table = frame(90).assign(outcome=np.array(["AD", "HC", "MCI"]).repeat(30))
    results = compare(table, "outcome", methods="lasso")
    assert len(results) == len(results.summary) == 3
    assert {frozenset(result.classes) for result in results.values()} == {
        frozenset(pair) for pair in (("AD", "HC"), ("AD", "MCI"), ("HC", "MCI"))
    }


def test_regions_and_genes_are_ranked_for_a_fused_table():
    X, y = planted(effect=0)
    X[:, 13] = 3 * y + np.random.default_rng(0).normal(size=80)
    names = [f"region{r}|gene{g}" for r in range(6) for g in range(4)]
    result = compare(pd.DataFrame(X, columns=names), y, methods="lasso")
    assert (result.regions[0].name, result.genes[0].name) == ("region3", "gene1")
    assert result.regions[0].adjusted_p < 1e-6 < result.regions[1].adjusted_p
    assert not compare(pd.DataFrame(X).rename(columns=lambda j: f"g{j}|{j}"), y).regions


def test_nothing_is_written_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    compare(*planted(), methods="lasso")
    assert not list(tmp_path.iterdir())


@pytest.mark.ray
def test_a_study_too_large_for_memory_is_refused():
    X = np.random.default_rng(0).normal(size=(20_000, 4))
    with pytest.raises(raysel.InputError, match=r"needs about [\d.]+ GB"):
        compare(X, X[:, 0] + X[:, 1] > 0, backend="ray", workers=50_000)


def test_a_tall_table_needs_no_matrix_of_all_pairs():
    random = np.random.default_rng(0)
    X = random.normal(size=(60_000, 6))
    y = X[:, 0] + random.logistic(size=60_000) > 0
    tracemalloc.start()
    result = raysel.compare(X, y, methods="t_score", backend="serial")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.confirmed == ["x0"] and result.configuration["trials"] == 10 and peak < 300e6


def test_a_method_that_ignores_the_labels_neither_wins_nor_drags_the_headline_down():
    X, y = planted(effect=0.8)
    X[:, 3:] = np.random.default_rng(0).normal(size=(80, 21))
    X[:, -3:] = X[:, [-1]] + 0.01 * X[:, -3:]  # which the graph methods always take
    result, alone = (compare(X, y, methods=m, trials=20) for m in ("lasso,lap_score", "lasso"))
    assert result.row("lap_score")["stability"] == 1
    assert (result.best, result.auc) == ("lasso", alone.auc)


def test_a_rare_class_gets_a_fair_threshold():
    X = np.random.default_rng(0).normal(size=(2300, 5))
    y = (np.arange(2300) % 10 == 0).astype(int)
    X[:, 0] += 4 * y
    found = compare(X[:300], y[:300], methods="lasso").evaluate(X[300:], y[300:])
    assert min(found.sensitivity.value, found.specificity.value) > 0.94


def test_an_id_is_no_site():
    with pytest.raises(raysel.InputError, match="patient"):
        compare(frame(), "outcome", sites="ID")


def test_objects_that_print_alike_get_their_own_results():
    def only(column):
        return SelectKBest(lambda X, y: 1.0 * (np.arange(X.shape[1]) == column), k=1)

    def search(weights):
        neighbours = KNeighborsClassifier(weights=lambda distances: weights(distances + 1e-9))
        return KernelApriori(pool=4, estimator=neighbours)

    methods = [only(0), only(5), search(np.reciprocal), search(np.exp)]
    trials = compare(*planted(), methods=methods, trials=2).trials
    assert [list(own) for own in trials["selected"][:4]] == [["x0"], ["x0"], ["x5"], ["x5"]]
    assert trials["inner_score"][4:6].tolist() != trials["inner_score"][6:].tolist()


def test_an_object_takes_the_studys_size_unless_its_name_shows_its_own():
    summary = compare(*planted(), methods=[TScore(), "f_score", TScore(10)]).summary
    sizes = dict(zip(summary["method"], summary["n_features"], strict=True))
    assert sizes == {"t_score": 3, "f_score": 3, "t_score(n_features=10)": 10}


@pytest.mark.filterwarnings("ignore")
def test_a_trial_that_chooses_nothing_is_scored_at_chance():
    result = compare(*planted(effect=0.6), methods=[SelectFdr(alpha=0.001), "lasso"], trials=20)
    own = result.trials.query("method != 'lasso'")
    empty = own["selected"].map(len) == 0
    assert 0 < empty.sum() < 20 and set(own["auc"][empty]) == {0.5} and set(own["status"]) == {"ok"}


def test_the_size_is_chosen_and_one_feature_may_do():
    X, y = planted(200, effect=0)
    X[:, 4] = 3 * y + np.random.default_rng(0).normal(size=200)
    result = compare(X, y, methods="stable_signature,lasso", n_features="auto", trials=20)
    assert result.features == result.confirmed == ["x4"]
    assert sorted(result.summary["method"]) == ["lasso", "stable_signature"]
    assert [size.n_features for size in result.sizes] == [1, 2, 3, 5, 7, 10, 15, 20]
    assert result.plot("sizes").axes
    given = compare(X, y, methods="stable_signature", n_features=6, trials=20)
    assert (len(given.features), given.confirmed) == (6, ["x4"])
    assert compare(X[:, [4]], y, n_features="auto").features == ["x0"]


def test_a_search_is_judged_by_a_model_that_can_use_a_pair():
    X = np.random.default_rng(0).normal(size=(160, 8))
    result = raysel.search(X, X[:, 0] * X[:, 1] > 0, n_features=3, trials=6, backend="serial")
    assert {"x0", "x1"} <= set(result.features) and result.auc.value > 0.85


def test_no_stored_percentile_is_one_patients_value():
    X, y = planted(45)
    y[np.flatnonzero(y)[5:]] = 0
    for feature in compare(X, y, methods="t_score").signature:
        assert not np.isclose(
            np.ravel(feature.percentiles)[:, None], X[:, int(feature.name[1:])]
        ).any()
