import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import raysel
from tests.tables import KINDS, frame

STORED = Path(__file__).parent / "format_1"
TABLE = frame(300)
TABLE["sex"] = np.where((TABLE["outcome"] == "sick") ^ (TABLE.index % 9 == 0), "F", "M")
OLD, NEW = TABLE[:120], TABLE[120:]


@pytest.fixture(scope="module")
def result():
    return raysel.compare(
        OLD, "outcome", methods="lasso", n_features=4, trials=20, backend="serial"
    )


def test_columns_go_by_name_and_gaps_take_the_training_median(result):
    assert any(name.startswith("sex=") for name in result.features)
    predicted = result.predict(NEW)
    assert predicted["id"].tolist() == NEW["ID"].tolist()
    pd.testing.assert_frame_equal(result.predict(NEW[NEW.columns[::-1]]), predicted)
    pd.testing.assert_frame_equal(result.predict(NEW[:1]), predicted[:1])
    gap, median = (
        NEW.assign(f0=NEW["f0"].mask(NEW.index < 130, v)) for v in (np.nan, OLD["f0"].median())
    )
    pd.testing.assert_frame_equal(result.predict(gap), result.predict(median))
    with pytest.raises(raysel.InputError, match="'f0'"):
        result.predict(NEW.drop(columns="f0"))


def test_predictions_keep_the_frames_index(result):
    shuffled = NEW.sample(frac=1, random_state=0)
    shuffled["p"] = result.predict(shuffled).probability
    assert shuffled["p"].sort_index().tolist() == pytest.approx(
        result.predict(NEW).probability.tolist()
    )


def test_external_validation(result):
    found, predicted = result.evaluate(NEW), result.predict(NEW)
    sick = (NEW["outcome"] == "sick").to_numpy()
    assert found.auc.value == pytest.approx(roc_auc_score(sick, predicted["probability"]))
    assert found.sensitivity.value == (predicted["class"][sick] == "sick").mean()
    assert ((predicted["probability"] > found.threshold) == (predicted["class"] == "sick")).all()
    assert found.mean_predicted == pytest.approx(found.mean_observed, abs=0.06)


def holds(opened, written):
    if isinstance(written, dict):
        return all(holds(opened[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(opened) == len(written) and all(map(holds, opened, written, strict=True))
    return opened == written


def test_a_folder_of_format_1_opens_whole():
    """The folder was written once, by the first release. Never write it again."""
    stored = raysel.load(STORED)
    expected = pd.read_csv(STORED / "expected_predictions.csv")
    assert stored.predict(expected)["probability"].tolist() == pytest.approx(expected["p"].tolist())
    assert stored.row()["auc"] == stored.trials.query("method == @stored.best")["auc"].mean()
    written = json.loads((STORED / "result.json").read_text())
    opened = json.loads(stored.model_dump_json())
    for own in opened["comparisons"]:
        own |= {"auc_difference": own["difference"]["value"], "auc_p": own["p"]}
    assert holds(opened, written) and "tells sick from healthy" in repr(stored)
    assert stored.plot("frequency_map").axes and stored.plot("curves").axes


@pytest.mark.parametrize("kind", KINDS)
def test_a_folder_of_format_2_opens_whole(kind):
    """These were written once, by release 0.2.0. Never write them again."""
    folder = STORED.with_name("format_2") / kind
    stored, patients = raysel.load(folder), pd.read_csv(folder / "patients.csv")
    expected = pd.read_csv(folder / "expected_predictions.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(stored.predict(patients), expected, check_dtype=False)
    written = json.loads((folder / "result.json").read_text())
    assert holds(json.loads(stored.model_dump_json()), written)
    own = stored.trials.query("method == @stored.best")[stored.metric]
    assert stored.row()[stored.metric] == pytest.approx(own.mean())
    assert stored.evaluate(patients).performance.value > stored.outcome_type.chance
    assert stored.plot("curves").axes and stored.model.formula() and repr(stored)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "result.json").write_text('{"format": 99}')
    with pytest.raises(raysel.InputError, match="newer raysel"):
        raysel.load(tmp_path)


def test_a_row_with_no_feature_values_gets_no_prediction(result):
    failed = NEW.copy()
    failed.iloc[:30, ~failed.columns.isin(["ID", "outcome"])] = np.nan
    predicted = result.predict(failed)
    assert predicted["probability"][:30].isna().all() and set(predicted["class"][:30]) == {""}
    assert result.evaluate(failed) == result.evaluate(NEW[30:])
    with pytest.raises(raysel.InputError, match="No row has both"):
        result.evaluate(failed[:30])


def test_outcomes_beside_an_array_go_by_position():
    table = frame(80).sort_values("f5")
    X, y = table.filter(regex=r"^f").to_numpy(), table["outcome"]
    found = raysel.compare(X, y, methods="lasso", n_features=3, trials=4, backend="serial")
    assert found.evaluate(X, y).auc == found.evaluate(X, y.to_numpy()).auc


def test_a_feature_in_other_units_is_named(result):
    assert not result.read(NEW).notes
    assert "trained on" in result.read(OLD[::-1]).notes[0]
    (note,) = result.read(NEW.assign(f0=100 * NEW["f0"] + 500)).notes
    assert note.startswith("Check the units of f0")


def test_another_standardised_cohort_is_not_taken_for_the_training_rows():
    def standardised(table):
        features = table.filter(regex=r"^f")
        return ((features - features.mean()) / features.std(ddof=0)).assign(y=table["outcome"])

    old, new = standardised(OLD), standardised(NEW)
    found = raysel.compare(old, "y", methods="lasso", n_features=3, trials=4, backend="serial")
    assert "trained on" in found.read(old).notes[0]
    assert not found.read(new).notes
