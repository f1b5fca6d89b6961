"""A seeded slice of the benchmark's corpus: sound tables are read as they are."""

import pytest

from jobs.benchmarks.false_alarms import ORDINARY, SIGNS, false_alarms, finds_repeats

pytestmark = pytest.mark.slow

SEEDS = range(12)


@pytest.mark.parametrize("make", ORDINARY)
def test_an_ordinary_table_raises_no_alarm(make):
    assert {seed: alarms for seed in SEEDS if (alarms := false_alarms(make, seed))} == {}


@pytest.mark.parametrize("sign", SIGNS)
def test_no_repeated_patient_is_split(sign):
    assert [seed for seed in SEEDS if not finds_repeats(sign, seed)[0]] == []
