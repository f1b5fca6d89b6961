"""Survival sheets as clinics and portals keep them: several endpoints, odd codes, split times."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from raysel.data.cohort import Needs, load_cohort
from raysel.data.reading import Reading
from raysel.errors import InputError

MARKERS = ("m0", "m1", "m2", "m3")
OUTCOME = {"target": "months", "event": "died"}


def sheet(seed=0, rows=140):
    """Patients, and beside them the time and status of an earlier endpoint."""
    random = np.random.default_rng(seed)
    relapse, end = random.exponential(35, rows) + 1, random.uniform(12, 70, rows)
    death = np.minimum(relapse + random.exponential(12, rows), random.exponential(120, rows) + 1)
    months = np.minimum(death, end).round(1)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=MARKERS)
    frame.insert(0, "patient", [f"P{number}" for number in range(rows)])
    frame = frame.assign(months=months, died=(death < end).astype(int))
    return frame, np.minimum(relapse.round(1), months), (relapse.round(1) < months).astype(int)


def assert_is_the_outcome(dataset, frame):
    assert_allclose(dataset.y, frame["months"])
    assert_array_equal(dataset.event, frame["died"])
    assert dataset.features == MARKERS


def needs_of(dataset):
    return Needs(dataset.features, (), dataset.encoding, (), dataset.kind, target=dataset.target)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("time", "status", "unit"),
    [
        ("RFS", "Recurrence", 1),
        ("PFS_months", "PD", 1),
        ("DMFS_days", "spread", 30.44),
        ("time_to_metastasis", "metastasis", 1),
        ("LRC", "failed_locally", 1),
        ("LRC_days", "LRC", 30.44),
        ("Zeit bis Rezidiv", "Befund", 1 / 12),
    ],
)
def test_a_status_belongs_with_its_time(time, status, unit, seed, load):
    frame, times, happened = sheet(seed)
    words = np.array(["no", "yes"])[happened] if seed else happened
    sex = np.random.default_rng(seed).integers(0, 2, len(frame))
    table = frame.assign(**{time: (times * unit).round(3), "male": sex, status: words})
    dataset = load(table, **OUTCOME)
    assert dataset.features == (*MARKERS, "male")
    assert dataset.set_aside[time] == dataset.set_aside[status] == "known only after follow-up"


def test_a_time_that_only_the_relapsed_have_shows_its_status(load):
    frame, times, happened = sheet()
    table = frame.assign(flag=happened, days_to_recurrence=np.where(happened, times * 30, np.nan))
    assert load(table, **OUTCOME).features == MARKERS


def test_a_strong_baseline_predictor_is_no_status(load):
    frame, times, happened = sheet()
    advanced = (frame["months"] + np.random.default_rng(0).normal(0, 10, len(frame)) < 25) * 1
    table = frame.assign(advanced=advanced, RFS=times, relapse=happened)
    assert load(table, **OUTCOME).features == (*MARKERS, "advanced")


@pytest.mark.parametrize(
    "name",
    [
        "disease_free",
        "no_recurrence",
        "DiseaseFree",
        "rezidivfrei",
        "without event",
        "zensiert",
        "survival",
    ],
)
@pytest.mark.parametrize("marks", [("yes", "no"), ("1", "0")])
def test_a_column_that_marks_an_absence_stops(name, marks, load):
    frame = sheet()[0]
    table = frame.drop(columns="died").assign(**{name: np.array(marks)[frame["died"]]})
    with pytest.raises(InputError, match="--positive"):
        load(table, target="months", event=name)
    assert_is_the_outcome(load(table, target="months", event=name, positive=marks[1]), frame)


def test_events_that_all_end_with_the_follow_up_are_questioned(advised):
    frame = sheet()[0]
    frame.loc[frame["died"] == 0, "months"] = 72
    table = frame.drop(columns="died").assign(ok=1 - frame["died"])
    assert_is_the_outcome(advised("positive", table, target="months", event="ok"), frame)


@pytest.mark.parametrize("ending", ["sav", "dta"])
@pytest.mark.parametrize("positive", [None, 1, "Graft lost"])
def test_labels_do_not_hide_a_files_codes(ending, positive, load, tmp_path):
    frame, path = sheet()[0], tmp_path / f"graft.{ending}"
    labels = {"died": {0: "Graft functioning", 1: "Graft lost"}}
    getattr(pyreadstat, f"write_{ending}")(frame, path, variable_value_labels=labels)
    dataset = load(str(path), **OUTCOME, positive=positive)
    assert_is_the_outcome(dataset, frame)
    as_codes = load_cohort(frame, Reading(**OUTCOME), needs_of(dataset))
    assert_array_equal(as_codes.event, frame["died"])


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("status", ["Recurrence: no", "Recurrence: yes"]),
        ("recurrence", ["Alive without recurrence", "Alive with recurrence", "Dead of disease"]),
    ],
)
def test_labels_that_could_be_read_either_way_stop(name, marks, load):
    table = sheet()[0].drop(columns="died").assign(**{name: np.resize(marks, 140)})
    with pytest.raises(InputError, match="not plain which values"):
        load(table, target="months", event=name)


def test_a_code_that_nothing_explains_is_called_a_guess(load):
    table = sheet()[0].rename(columns={"died": "graft"})
    assert "add --positive '0'" in load(table, target="months", event="graft").checks[0]


@pytest.mark.parametrize("positive", ["1,3", [1, 3]])
def test_two_codes_for_the_event(positive, load):
    frame = sheet()[0]
    table = frame.assign(died=frame["died"] * np.resize([1, 3], len(frame)))
    with pytest.raises(InputError, match="--positive A,B"):
        load(table, **OUTCOME)
    assert_is_the_outcome(load(table, **OUTCOME, positive=positive), frame)


def as_gdc_has_it(frame, gap="'--", last="days_to_last_follow_up"):
    died, times = frame["died"] == 1, frame["months"].astype(object)
    return frame.drop(columns=["months", "died"]).assign(
        vital_status=np.where(died, "Dead", "Alive"),
        days_to_death=times.where(died, gap),
        **{last: times.where(~died, gap)},
    )


@pytest.mark.parametrize("gap", ["", "'--", "[Not Applicable]", "[Not Available]"])
@pytest.mark.parametrize("target", ["days_to_death", "days_to_last_follow_up"])
def test_the_censored_have_their_time_in_another_column(gap, target, load):
    frame = sheet()[0]
    table, outcome = as_gdc_has_it(frame, gap), {"target": target, "event": "vital_status"}
    dataset = load(table, **outcome)
    assert_is_the_outcome(dataset, frame)
    assert_allclose(load_cohort(table, Reading(**outcome), needs_of(dataset)).y, frame["months"])


def test_the_hint_at_a_survival_study_loses_nobody(load):
    frame = sheet()[0]
    table = as_gdc_has_it(frame)
    (hint,) = load(table, target="vital_status").checks
    *_, time, _, event = hint.removesuffix(".").replace("'", "").split()
    assert_is_the_outcome(load(table, target=time, event=event), frame)


def test_times_that_cannot_be_found_stop_the_study(load, advised):
    frame = sheet()[0]
    outcome = {"target": "days_to_death", "event": "vital_status"}
    table = as_gdc_has_it(frame, last="x")
    with pytest.raises(InputError, match=r"missing in 100% of the rows without.*--follow-up"):
        load(table, **outcome)
    assert_is_the_outcome(load(table, **outcome, follow_up="x"), frame)
    unclear = as_gdc_has_it(frame, last="followup_time")
    assert_is_the_outcome(advised("follow-up", unclear, **outcome), frame)
    with pytest.raises(InputError, match="Fill in their time"):
        load(table.assign(PFS_days=sheet()[1]), **outcome)


def test_the_day_of_death_overrules_the_last_visit(load):
    frame = sheet()[0]
    visits = np.where(frame["died"], frame["months"] / 2, frame["months"])
    table = as_gdc_has_it(frame).assign(days_to_last_follow_up=visits)
    for target in ("days_to_last_follow_up", "days_to_death"):
        assert_is_the_outcome(load(table, target=target, event="vital_status"), frame)


def test_follow_up_for_a_relapse_ends_at_death_or_the_last_visit(advised):
    frame, times, happened = sheet()
    happened = happened * (np.arange(140) % 2)
    times = np.where(happened, times, frame["months"])
    table = as_gdc_has_it(frame).assign(
        relapse=happened, days_to_relapse=np.where(happened, times, np.nan)
    )
    dataset = advised("follow-up", table, target="days_to_relapse", event="relapse")
    assert_allclose(dataset.y, times)


@pytest.mark.parametrize("last", [99, 999])
def test_follow_up_that_closed_at_a_number_like_a_code(last, load):
    frame = sheet()[0]
    frame["months"] = np.where(frame["died"], frame["months"] / 3, last)
    assert_is_the_outcome(load(frame, **OUTCOME), frame)


def test_a_code_in_events_and_censored_alike_is_missing(load):
    frame = sheet()[0]
    frame.loc[:9, "months"] = 999
    assert len(load(frame, **OUTCOME).y) == len(frame) - 10


def in_intervals(frame, names=("start", "stop")):
    first = frame[::2].assign(died=0, months=(frame["months"][::2] * 0.4).round(2), start=0.0)
    rest = frame.assign(start=first["months"]).fillna({"start": 0})
    rest.loc[::2, "m0"] += 5  # measured again, during follow-up
    table = pd.concat([first, rest]).sort_index(kind="stable")
    return table.rename(columns=dict(zip(("start", "months"), names, strict=True)))


@pytest.mark.parametrize("names", [("start", "stop"), ("tstart", "tstop"), ("von", "bis")])
def test_start_stop_rows_become_one_for_each_patient(names, load):
    frame = sheet()[0]
    dataset = load(in_intervals(frame, names), target=names[1], event="died")
    assert_is_the_outcome(dataset, frame)
    assert_allclose(dataset.X, frame[list(MARKERS)])


def test_a_baseline_value_at_entry_is_no_start(load):
    table = sheet()[0].rename(columns={"months": "days_to_exit"}).assign(ecog_at_entry=[0, 1] * 70)
    assert "ecog_at_entry" in load(table, target="days_to_exit", event="died").features


def test_start_stop_rows_that_cannot_be_joined_stop(load):
    frame = sheet()[0]
    late_entry = frame.assign(entry=(frame["months"] * 0.3).round(1))
    with pytest.raises(InputError, match="start/stop rows in which patients enter late"):
        load(late_entry.rename(columns={"months": "exit"}), target="exit", event="died")
    with pytest.raises(InputError, match="start/stop rows"):
        load(in_intervals(frame).drop(columns="patient"), target="stop", event="died")
