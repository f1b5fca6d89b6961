import importlib
import os
import signal
import sys
import time

import psutil
import pytest

from raysel.backends import open_backend
from tests.backends.units import in_worker, outcomes, table, tried
from tests.processes import background, family, is_running, wait_until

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
