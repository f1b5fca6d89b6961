import pickle

import pytest

from raysel.backends.batch import Death, Request, run_batch
from raysel.backends.batcher import TRIES, Batcher
from raysel.backends.faults import MachineError


def families(count, size=4):
    return [[(n, place) for place in range(size)] for n in range(count)]


def batch_sizes(count, seconds_a_unit):
    batcher, sizes = Batcher(families(count), batch_seconds=0.1), []
    while batch := batcher.next(workers=2, idle=1):
        sizes.append(len(batch.families))
        batcher.finished(batch, [("ok", None, seconds_a_unit)] * len(batch.units))
    return sizes


def test_cheap_families_travel_together_and_batches_shrink_at_the_end():
    sizes = batch_sizes(200, seconds_a_unit=0.0024)
    assert sum(sizes) == 200
    assert sizes[:3] == [1, 10, 10]
    assert sizes[-3:] == [1, 1, 1]


def test_costly_families_travel_alone():
    assert batch_sizes(20, seconds_a_unit=1) == [1] * 20


def test_families_are_split_for_idle_workers():
    batcher = Batcher(families(2), batch_seconds=0.1)
    batches = [batcher.next(workers=8, idle=idle).units for idle in range(8, 0, -1)]
    assert batches == [[unit] for family in families(2) for unit in family]


def test_what_a_worker_hands_back_goes_out_again():
    batcher = Batcher(families(1), batch_seconds=0.1)
    assert len(batcher.finished(batcher.next(1, 1), [("ok", None, 30)])) == 1
    assert batcher.next(1, 1).units == families(1)[0][1:]


def test_a_batch_that_runs_long_is_handed_back(monkeypatch, tmp_path):
    clock = [0]
    monkeypatch.setattr("raysel.backends.batch.monotonic", lambda: clock[0])

    def run(unit):
        clock[0] += 6

    monkeypatch.setattr("raysel.backends.batch.prepared", lambda _: run)

    def units_run(sizes):
        with (tmp_path / "progress").open("wb") as progress:
            reply = run_batch(Request(b"", b"", sizes, None, []), dict, progress.fileno())
        return len(pickle.loads(reply).results)

    assert units_run([2, 2]) == 2
    assert units_run([26]) == 4


def test_a_unit_that_kills_its_worker_is_found_without_a_progress_file():
    batcher, statuses, deaths = Batcher(families(3), batch_seconds=0.1), {}, 0
    while batch := batcher.next(workers=1, idle=1):
        if (1, 2) in batch.units:
            deaths += 1
            arrived = batcher.died(batch, Death(None, timeout=False), None)
        else:
            arrived = batcher.finished(batch, [("ok", None, 0.001)] * len(batch.units))
        statuses |= {outcome.unit: outcome.status for outcome in arrived}
    assert statuses.pop((1, 2)) == "crashed"
    assert list(statuses.values()) == ["ok"] * 11
    assert deaths == TRIES + 1


def test_lost_nodes_are_never_a_units_failure():
    batcher = Batcher(families(1), batch_seconds=0.1)
    with pytest.raises(MachineError, match="node was lost"):
        while batch := batcher.next(workers=1, idle=1):
            assert not batcher.died(batch, Death(None, False, "a node was lost"), None)
