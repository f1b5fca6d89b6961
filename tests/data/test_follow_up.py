"""Survival outcomes, and the columns that give an outcome away."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from raysel.data.load import datasets_from_memory
from raysel.data.reading import Reading
from raysel.errors import InputError

RANDOM = np.random.default_rng(5)
TIME = RANDOM.exponential(30, 60).round(1) + 0.1
EVENT = RANDOM.random(60) < 0.5
MARKERS = pd.DataFrame(RANDOM.normal(size=(60, 3)), columns=["a", "b", "c"])


def survival(censored=0, event=1, name="status"):
    return MARKERS.assign(months=TIME, **{name: np.where(EVENT, event, censored)})


@pytest.mark.parametrize(
    "coding",
    [
        (0, 1),
        (0.0, 1.0),
        (1, 2),
        (False, True),
        ("no", "Yes"),
        ("nein", "ja"),
        ("Alive", "Dead"),
        ("0:LIVING", "1:DECEASED"),
        ("censored", "transplant"),
        ("no recurrence", "recurrence"),
        ("存活", "死亡"),
    ],
)
def test_event_codings(coding, load):
    dataset = load(survival(*coding), target="months", event="status")
    assert (dataset.kind, dataset.features) == ("survival", ("a", "b", "c"))
    assert_array_equal(dataset.y, TIME)
    assert_array_equal(dataset.event, EVENT)
    assert any("--positive '1'" in check for check in dataset.checks) == (coding == (1, 2))


@pytest.mark.parametrize(
    ("name", "coding"),
    [("censored", (1, 0)), ("alive", ("yes", "no")), ("status", ("B", "A")), ("status", (2, 3))],
)
def test_a_coding_that_reads_either_way_stops(name, coding, load):
    frame = survival(*coding, name)
    with pytest.raises(InputError, match="--positive"):
        load(frame, target="months", event=name)
    assert_array_equal(load(frame, target="months", event=name, positive=coding[1]).event, EVENT)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"months": TIME - 2}, "is negative in"),
        ({"status": 0}, "marks no events"),
        ({"status": [1] * 3 + [0] * 57}, "Too few events.*3 patients"),
        ({"status": TIME}, "marks no events"),
        ({"months": pd.date_range("2020-01-01", periods=60)}, "holds dates"),
    ],
)
def test_unusable_times_and_events(change, message, load):
    with pytest.raises(InputError, match=message):
        load(survival().assign(**change), target="months", event="status")


def test_a_time_alone_asks_for_its_event(load):
    with pytest.raises(InputError, match="--event 'status'"):
        load(survival(), target="months")
    assert load(survival(), target="months", outcome="continuous").kind == "continuous"


@pytest.mark.parametrize("X", [MARKERS, MARKERS.to_numpy(), MARKERS[::-1]])
def test_a_structured_outcome(X):
    y = np.array(list(zip(EVENT, TIME, strict=True)), dtype=[("cens", bool), ("days", float)])
    (dataset,) = datasets_from_memory(X, y, None, Reading())
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.y, TIME)
    assert_array_equal(dataset.event, EVENT)


@pytest.mark.parametrize(
    ("event", "time"),
    [
        ("OS_event", "OS_months"),
        ("DEATH_EVENT", "time"),
        ("Outcome", "Time"),
        ("deadstatus.event", "Survival.time"),
        ("label", "days_to_last_follow_up"),
        ("conversion", "conversion_months"),
        ("Tod", "Gesamtüberleben (Monate)"),
        ("生存状态", "生存时间"),
    ],
)
def test_a_follow_up_time_is_no_feature(event, time, load):
    frame = MARKERS.assign(**{event: EVENT.astype(int), time: TIME})
    dataset = load(frame, target=event)
    assert dataset.features == ("a", "b", "c")
    assert f"--target {time!r} --event" in dataset.checks[0]
    assert time in load(frame, target=event, feature=time).features


@pytest.mark.parametrize("name", ["survival_days", "days", "Monate"])
def test_the_time_from_which_the_outcome_was_cut(name, load):
    frame = MARKERS.assign(diagnosis=(TIME > 24).astype(int), **{name: TIME})
    assert load(frame).set_aside == {name: "known only after follow-up"}


def test_other_times_stay(load):
    names = ["disease_duration", "time_to_peak", "age_years", "ER_status", "Axial_length_OS"]
    frame = survival().assign(**{name: RANDOM.integers(1, 90, 60) for name in names})
    assert load(frame, target="months", event="status").set_aside == {}


def test_copies_of_a_time_are_no_features(load):
    frame = survival().assign(q=TIME * 30.4, alive2=(TIME > 24).astype(int), e=1 - EVENT)
    assert load(frame, target="months", event="status").features == ("a", "b", "c")


def test_a_rating_that_nearly_equals_the_outcome(load):
    rating = np.where(EVENT, [1.0, 2.0] * 30, [0.0, 0.5] * 30)
    rating[0] = 0 if EVENT[0] else 2
    frame = MARKERS.assign(diagnosis=EVENT, rating=rating)
    dataset = load(frame)
    assert dataset.set_aside == {"rating": "nearly equals the outcome"}
    assert "--feature" in dataset.checks[0]
    assert "rating" in load(frame, feature="rating").features


def test_a_perfect_measurement_stays_and_is_questioned(load):
    dataset = load(MARKERS.assign(diagnosis=EVENT, troponin=MARKERS.a + 20 * EVENT))
    assert "troponin" in dataset.features
    assert dataset.checks[0].startswith("troponin alone separates the classes perfectly")


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("良性", "恶性"),
        ("阴性", "阳性"),
        ("Unmethylated", "Methylated"),
        ("N0", "N+"),
        ("sMCI", "pMCI"),
        ("MSS", "MSI"),
        ("survivor", "deceased"),
        ("survived", "not survived"),
        ("normal tissue", "cancer"),
        ("living", "dead"),
        ("wild type", "IDH mutant"),
        ("норма", "рак"),
    ],
)
def test_usual_wordings_of_the_positive_class(negative, positive, load):
    dataset = load(MARKERS.assign(diagnosis=np.where(EVENT, positive, negative)))
    assert (dataset.classes, dataset.checks) == ((negative, positive), ())
    assert_array_equal(dataset.y, EVENT)


@pytest.mark.parametrize("classes", [(1, 2), ("left", "right")])
def test_a_guess_is_called_one(classes, load):
    frame = MARKERS.assign(diagnosis=np.where(EVENT, *classes))
    assert "is a guess" in load(frame).checks[0]
    assert load(frame, positive=classes[0]).checks == ()
