"""A study that is ended from outside goes on to the undisturbed result."""

import errno
import signal
import subprocess
import sys
import time

import psutil
import pytest

import raysel
from raysel.cli import main
from raysel.study.journal import Journal
from tests.processes import is_running, wait_until
from tests.tables import frame

STUDY = ["compare", "table.csv", "--target", "outcome", "--methods", "lasso,apriori", "-k", "3"]
STUDY += ["--trials", "250", "--no-tracking", "--out", "run"]


def numbers(result):
    summary = result.summary.drop(columns="seconds").to_csv()
    return result.auc, result.features, result.shuffled_stability, summary


@pytest.fixture(scope="module")
def undisturbed():
    settings = {"methods": "lasso,apriori", "n_features": 3, "trials": 250}
    return numbers(raysel.compare(frame(), "outcome", **settings))


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame().to_csv("table.csv", index=False)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_driver_and_a_torn_record(tmp_path, capsys, undisturbed, ending):
    journal = tmp_path / "run/.journal"
    driver = subprocess.Popen([sys.executable, "-m", "raysel", *STUDY], stderr=subprocess.PIPE)
    while not journal.exists() or journal.read_bytes().count(b"\n") < 3:
        assert driver.poll() is None
        time.sleep(0.005)
    driver.send_signal(signal.SIGSTOP)
    family = psutil.Process(driver.pid).children(recursive=True)
    assert main(STUDY) == 2
    assert "Another run is writing" in capsys.readouterr().err
    driver.send_signal(ending)
    driver.send_signal(signal.SIGCONT)
    assert b"Traceback" not in driver.communicate(timeout=60)[1]
    assert family and wait_until(lambda: not any(map(is_running, family)))

    journal.write_bytes(journal.read_bytes()[:-40])
    assert main([*STUDY, "--trials", "9"]) == 2
    assert main(STUDY) == 0
    assert "Resuming" in capsys.readouterr().out
    assert numbers(raysel.load("run")) == undisturbed
    assert not journal.exists()


def test_a_full_disk(monkeypatch, capsys, undisturbed):
    append, room = Journal.append, [2]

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
