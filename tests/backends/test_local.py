import importlib
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from raysel.backends import open_backend, scratch
from raysel.backends.faults import MachineError
from tests.backends.units import in_worker, outcomes, table, tried
from tests.processes import background, family, is_running, wait_until

pytestmark = pytest.mark.slow

# No main guard, on purpose.
DRIVER = """
import sys
sys.path.insert(0, {root!r})
from raysel.backends import open_backend, scratch
from tests.backends.units import in_worker, outcomes, table

if {named_files}:
    scratch._others_can_open_our_descriptors = lambda: False
with open_backend("local", workers=2) as backend:
    heavy = {{"ray", "pandas", "sklearn", "scipy"}}
    assert not in_worker(backend, lambda _: heavy & sys.modules.keys(), table())
    assert not heavy & sys.modules.keys()
    outcomes(backend, [[({action!r}, "tries")]], shared=table())
"""


@pytest.fixture
def driver(tmp_path, pytestconfig):
    def start(action, named_files=False):
        script = DRIVER.format(root=str(pytestconfig.rootpath), **locals())
        (tmp_path / "driver.py").write_text(script)
        (tmp_path / "temporary").mkdir()
        environment = {"TMPDIR": str(tmp_path / "temporary")}
        return background([sys.executable, "driver.py"], tmp_path / "log", environment)

    return start


def worker_id():
    with open_backend("local", workers=1) as backend:
        return in_worker(backend, lambda _: os.getpid())


def test_workers_stay_warm():
    assert worker_id() == worker_id() != os.getpid()


def test_a_worker_killed_while_idle_is_replaced():
    first = worker_id()
    os.kill(first, signal.SIGKILL)
    assert worker_id() != first


def test_the_out_of_memory_killer_is_the_machines_fault(tmp_path):
    with open_backend("local", workers=1) as backend, pytest.raises(MachineError, match="killed"):
        outcomes(backend, [[("killed", tmp_path / "tries")]])


def test_so_is_a_death_under_a_limit_on_address_space(tmp_path, monkeypatch):
    monkeypatch.setattr("raysel.backends.local_pool.address_space_limit", lambda: 2**30)
    with open_backend("local", workers=1) as backend, pytest.raises(MachineError, match="ulimit"):
        outcomes(backend, [[("crash", tmp_path / "tries")]])


@pytest.fixture
def as_on_windows(tmp_path, monkeypatch):
    """Named files in the folder that this gives. Opening one as self-deleting is an error."""
    temporary, real_open = 1 << 30, os.open

    def checked_open(path, flags, *rest, **options):
        assert not flags & temporary
        return real_open(path, flags, *rest, **options)

    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(os, "O_TEMPORARY", temporary, raising=False)
    monkeypatch.setattr(os, "open", checked_open)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(scratch, "_others_can_open_our_descriptors", lambda: False)
    return folder


def test_named_files_outlast_a_worker_that_timed_out(as_on_windows, tmp_path):
    stuck = ("hang", tmp_path / "tries")
    with open_backend("local", workers=1) as backend:
        shared = backend.share(1)
        assert shared.mapped.parts()  # as a worker opens it
        by_unit = outcomes(backend, [[1, stuck, 2]], shared=table(), time_limit=0.5)
    assert [by_unit[unit].status for unit in (1, stuck, 2)] == ["ok", "timeout", "ok"]
    assert all(path.stat().st_size < 1000 for path in as_on_windows.iterdir())  # not the table


def test_a_named_file_that_is_in_use_or_was_left_behind_is_removed_later(
    as_on_windows, monkeypatch
):
    def in_use(*_, **__):
        raise PermissionError

    (as_on_windows / f"{scratch.PREFIX}{2**30}-of-a-dead-driver").touch()
    shared = scratch.SharedScratch([b"table"])
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", in_use)
        shared.close()
    assert list(as_on_windows.iterdir()) == [Path(shared.path)]
    scratch.remove_closed_files()
    assert not list(as_on_windows.iterdir())


def test_warm_workers_see_edited_code(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for answer in (1, 22):
        time.sleep(0.02)  # file times are coarse
        (tmp_path / "edited.py").write_text(f"def answer(_): return {answer}")
        module = importlib.reload(importlib.import_module("edited"))
        with open_backend("local", workers=1) as backend:
            assert in_worker(backend, module.answer) == answer


def test_two_open_back_ends_do_not_meet():
    with open_backend("local", workers=1) as outer:
        assert worker_id() != in_worker(outer, lambda _: os.getpid())
    with pytest.raises(RuntimeError, match="closed"):
        outcomes(outer, [[1]])


def test_shared_data_is_let_go():
    with open_backend("local", workers=1) as backend:
        in_worker(backend, len, [1])
        descriptors = psutil.Process().num_fds()
        for _ in range(20):
            backend.share(table())
        assert psutil.Process().num_fds() <= descriptors


def test_workers_that_cannot_start_are_an_error(monkeypatch):
    monkeypatch.setattr("raysel.backends.local_pool.BOOT", "raise SystemExit(1)")
    with open_backend("local", workers=3) as backend, pytest.raises(OSError, match="not start"):
        outcomes(backend, [[1]])


def test_a_script_ends_with_its_workers(driver, tmp_path):
    with driver("dawdle") as process:
        assert process.wait() == 0
    assert process.log.read_text() == ""
    (pid,) = tried(tmp_path / "tries")
    wait_until(lambda: not is_running(pid))


@pytest.mark.parametrize(
    ("ending", "action", "named_files"),
    [
        (signal.SIGKILL, "hang", False),
        (signal.SIGINT, "hang", False),
        (signal.SIGKILL, "nap", True),
    ],
)
def test_nothing_outlives_the_driver(driver, tmp_path, ending, action, named_files):
    if action == "hang" and ending == signal.SIGKILL and sys.platform != "linux":
        pytest.skip("only Linux ends an orphan that keeps the GIL")
    with driver(action, named_files) as process:
        wait_until(lambda: tried(tmp_path / "tries"), process)
        started = family(process)
        os.killpg(process.pid, ending)
        wait_until(lambda: not any(map(is_running, started)))
    assert len(started) == 3
    assert not list((tmp_path / "temporary").iterdir())
