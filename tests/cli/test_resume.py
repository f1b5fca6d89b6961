"""A study that is ended from outside goes on to the undisturbed result."""

import errno
import os
import signal
import subprocess
import sys

import psutil
import pytest

import raysel
from raysel.backends.local import _close_warm_pools
from raysel.cli import main
from raysel.study.journal import Journal
from tests.processes import is_running, wait_until
from tests.tables import frame

pytestmark = pytest.mark.slow

METHODS = "lasso,tests.cluster.gated.Gated(k=3)"
STUDY = ["compare", "table.csv", "--target", "outcome", "--methods", METHODS, "-k", "3"]
STUDY += ["--trials", "16", "--workers", "2", "--no-tracking", "--out", "run"]


def numbers(result):
    summary = result.summary.drop(columns="seconds").to_csv()
    return result.auc, result.features, result.shuffled_stability, summary


@pytest.fixture(scope="module")
def gate(tmp_path_factory, pytestconfig):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GATE", str(folder := tmp_path_factory.mktemp("gate")))
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
        _close_warm_pools()  # they were started without these
        yield folder


@pytest.fixture(scope="module")
def undisturbed(gate):
    return numbers(raysel.compare(frame(), "outcome", methods=METHODS, n_features=3, trials=16))


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch, gate, undisturbed):
    for note in gate.iterdir():
        note.unlink()
    monkeypatch.chdir(tmp_path)
    frame().to_csv("table.csv", index=False)


def _size(path):
    return path.stat().st_size if path.exists() else 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_driver_and_a_torn_record(tmp_path, capsys, undisturbed, gate, ending):
    (gate / "closed").touch()
    journal = tmp_path / "run/.journal"
    driver = subprocess.Popen([sys.executable, "-m", "raysel", *STUDY], stderr=subprocess.PIPE)
    wait_until(lambda: len(list(gate.glob("waiting-*"))) == 2 and _size(journal))
    family = psutil.Process(driver.pid).children(recursive=True)
    assert main(STUDY) == 2
    assert "Another run is writing" in capsys.readouterr().err
    driver.send_signal(ending)
    assert b"Traceback" not in driver.communicate(timeout=60)[1]
    assert family and wait_until(lambda: not any(map(is_running, family)))

    (gate / "closed").unlink()
    whole = journal.read_bytes()
    journal.write_bytes(whole + whole[:20])
    assert main([*STUDY, "--trials", "9"]) == 2
    assert main(STUDY) == 0
    assert "Resuming" in capsys.readouterr().out
    assert numbers(raysel.load("run")) == undisturbed
    assert not journal.exists()


def test_a_method_that_runs_out_of_memory_leaves_the_run_unfinished(capsys, undisturbed, gate):
    (gate / "no memory").touch()
    assert main(STUDY) == 1
    assert "unfinished" in capsys.readouterr().err
    assert not os.path.exists("run/result.json")
    (gate / "no memory").unlink()
    assert main(STUDY) == 0
    assert "Resuming" in capsys.readouterr().out
    assert numbers(raysel.load("run")) == undisturbed


SWALLOWING = """
import signal, sys, time
import raysel.cli

def swallow(_):
    try:
        signal.raise_signal(signal.SIGINT)
        time.sleep(60)
    except BaseException:  # as a weak reference's callback or a compiler does
        pass

raysel.cli._dispatch, sys.argv = swallow, ["raysel", "compare"]
raysel.cli.program()
"""


def test_ctrl_c_cannot_be_swallowed():
    ended = subprocess.run([sys.executable, "-c", SWALLOWING], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (1, "raysel: interrupted\n")


def test_a_full_disk(monkeypatch, capsys, undisturbed):
    append, room = Journal.append, [1]

    def until_full(self, outcomes):
        if not room[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        room[0] -= 1
        append(self, outcomes)

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", until_full)
        assert main(STUDY) == 1
    assert "No space left" in capsys.readouterr().err
    assert main(STUDY) == 0
    assert numbers(raysel.load("run")) == undisturbed
