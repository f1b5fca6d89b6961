"""What every back end promises."""

import importlib
import itertools
import os
import threading

import numpy as np
import psutil
import pytest
import scipy.linalg
from threadpoolctl import threadpool_info, threadpool_limits

from raysel.backends import NAMES, open_backend
from raysel.backends.faults import MachineError
from raysel.errors import InputError
from tests.backends.units import in_worker, obey, outcomes, table, tried
from tests.processes import is_running, wait_until

pytestmark = pytest.mark.slow

in_processes = pytest.mark.parametrize("backend", ["local", "ray"], indirect=True)


@pytest.fixture(params=NAMES)
def backend(request):
    with open_backend(request.param, workers=2) as opened:
        yield opened


def among_cheap_families(unit):
    """Far enough in for batches to hold many families."""
    families = [list(range(start, start + 5)) for start in range(0, 1000, 5)]
    families[100].insert(2, unit)
    return families


def assert_others_are_fine(by_unit, unit):
    assert all(other[1:3] == ("ok", 2 * key) for key, other in by_unit.items() if key != unit)


def test_every_unit_runs_once(backend):
    assert_others_are_fine(outcomes(backend, [[], *among_cheap_families(-1)]), None)
    assert outcomes(backend, []) == {}


def test_a_family_shares_its_work(backend):
    def prepare(_):
        seen = []
        return lambda unit: seen.append(unit) or [place for of, place in seen if of == unit[0]]

    by_unit = outcomes(backend, [[(n, place) for place in range(4)] for n in range(50)], prepare)
    assert all(by_unit[n, 3].value == [0, 1, 2, 3] for n in range(49))  # the last may be split


def test_families_are_drawn_as_needed(backend):
    numbers = itertools.count()
    arriving = backend.map(obey, backend.share(None), ([number] for number in numbers))
    assert next(arriving)
    arriving.close()
    assert next(numbers) < 10_000


def test_arrays_arrive_read_only_and_uncopied(backend):
    def look(shared):
        arrays = shared.X, shared.strided
        return [(a.flags.writeable, a.flags.owndata, a.flags.aligned, a.sum()) for a in arrays]

    original = table()
    expected = [(False, False, True, a.copy().sum()) for a in (original.X, original.strided)]
    assert in_worker(backend, look, original) == expected
    assert original.X.flags.writeable


def test_numbers_are_those_of_one_thread(backend):
    def compute(shared):
        gram = shared.X @ shared.X.T
        threads = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return scipy.linalg.eigh(gram)[1], threads

    before = threadpool_info()
    vectors, threads = in_worker(backend, compute, table())
    assert threadpool_info()[: len(before)] == before
    with threadpool_limits(1):
        np.testing.assert_array_equal(vectors, compute(table())[0])
    assert threads == {1}


def test_a_module_that_only_the_driver_knows_of(backend, tmp_path, monkeypatch):
    name = f"selector_{type(backend).__name__}"
    (tmp_path / f"{name}.py").write_text("def answer(_): return 42")
    os.utime(tmp_path / f"{name}.py", (0, 0))  # or the workers would count as out of date
    monkeypatch.syspath_prepend(tmp_path)
    assert in_worker(backend, importlib.import_module(name).answer) == 42


def test_a_class_from_a_notebook_and_a_unit_that_prints(backend):
    class Local:
        def __call__(self, _):
            print("not a reply")
            return self

    assert isinstance(in_worker(backend, Local()), Local)


@pytest.mark.parametrize(
    ("action", "line"), [("raise", "ValueError: first line second line"), ("exit", "SystemExit: 3")]
)
def test_an_exception_is_one_line(backend, tmp_path, action, line):
    unit = (action, tmp_path / "tries")
    by_unit = outcomes(backend, among_cheap_families(unit))
    assert by_unit[unit][1:3] == ("error", line)
    assert len(tried(unit[1])) == 1
    assert_others_are_fine(by_unit, unit)


@pytest.mark.parametrize(
    ("action", "cause"), [("allocate", "Unable to allocate"), ("fill the disk", "No space left")]
)
def test_a_machines_fault_is_raised_after_what_finished(backend, tmp_path, action, cause):
    families, arrived = among_cheap_families((action, tmp_path / "tries")), []
    with pytest.raises(MachineError, match=f"unfinished.*{cause}"):
        for batch in backend.map(obey, backend.share(None), families):
            arrived += batch
    assert {outcome.status for outcome in arrived} == {"ok"}
    assert {500, 501} <= {outcome.unit for outcome in arrived}  # the two before it in its family
    assert_others_are_fine(outcomes(backend, [[1], [2]]), None)


def test_a_machines_fault_while_preparing(backend):
    with pytest.raises(MachineError):
        outcomes(backend, [[1, 2]], lambda _: np.ones(2**58))


def test_a_failure_to_prepare_fails_each_unit(backend):
    by_unit = outcomes(backend, [[1, 2], [3]], lambda _: 1 / 0)
    assert {o[1:3] for o in by_unit.values()} == {("error", "ZeroDivisionError: division by zero")}


def test_a_unit_that_ends_late_is_a_timeout(backend, tmp_path):
    unit = ("dawdle", tmp_path / "tries")
    assert outcomes(backend, [[unit]], time_limit=0.04)[unit].status == "timeout"


def test_the_time_limit_is_for_each_unit(backend, tmp_path):
    families = [[("dawdle", tmp_path / str(place)) for place in range(44)]]
    assert {o.status for o in outcomes(backend, families, time_limit=2).values()} == {"ok"}


@in_processes
def test_the_time_limit_ends_native_code_at_the_first_try(backend, tmp_path):
    unit = ("hang", tmp_path / "tries")
    by_unit = outcomes(backend, among_cheap_families(unit), time_limit=2)
    assert by_unit[unit].status == "timeout"
    (pid,) = tried(unit[1])
    wait_until(lambda: not psutil.pid_exists(pid))
    assert_others_are_fine(by_unit, unit)


@in_processes
@pytest.mark.parametrize(("action", "status"), [("crash once", "ok"), ("crash", "crashed")])
def test_a_dead_worker_costs_no_other_unit(backend, tmp_path, action, status):
    unit = (action, tmp_path / "tries")
    by_unit = outcomes(backend, among_cheap_families(unit), time_limit=600)
    assert by_unit[unit].status == status
    assert_others_are_fine(by_unit, unit)


@in_processes
def test_a_caller_can_drop_what_never_ends(backend, tmp_path):
    tries, statuses = tmp_path / "tries", []
    families = ([n] if statuses else [("hang", tries), n] for n in range(50))
    for arrived in backend.map(obey, backend.share(None), families, time_limit=2):
        statuses += [outcome.status for outcome in arrived]
    assert len(tried(tries)) == statuses.count("timeout") == backend.workers


@in_processes
def test_an_abandoned_map_is_ended(backend, tmp_path):
    tries = tmp_path / "tries"
    arriving = backend.map(obey, backend.share(None), [[1], [("hang", tries)]])
    next(arriving)
    stuck = psutil.Process(wait_until(lambda: tried(tries))[0])
    arriving.close()
    assert_others_are_fine(outcomes(backend, [[5], [6], [7]]), None)
    wait_until(lambda: not is_running(stuck))


@in_processes
def test_what_cannot_be_pickled(backend):
    with pytest.raises(InputError, match="serial back end"):
        backend.share(threading.Lock())
    by_unit = outcomes(backend, [[0, 1], [2]], lambda _: lambda unit: unit or threading.Lock())
    assert [by_unit[unit].status for unit in range(3)] == ["error", "ok", "ok"]


@pytest.mark.parametrize(
    ("arguments", "message"), [(("rey",), "Did you mean 'ray'"), (("local", 0), "at least 1")]
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        open_backend(*arguments)
