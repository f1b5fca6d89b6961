"""cluster/slurm.sbatch on real Slurm, with two nodes whose own names mean 127.0.1.1."""

import os
import shutil

import pytest

from system_tests.conftest import PATIENT_ID
from system_tests.hosts import ADDRESSES, DISK, ROOT, files_with
from tests.cluster.numbers import numbers
from tests.processes import wait_until

NODES = ("head", "worker1")
CONFIGURATION = f"""
ClusterName=test
SlurmctldHost=head({ADDRESSES["head"]})
SlurmUser=root
AuthInfo=socket=/run/munge.socket
StateSaveLocation={DISK}/state
SlurmdSpoolDir={DISK}/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
NodeName=head NodeAddr={ADDRESSES["head"]} CPUs=1 RealMemory=4096
NodeName=worker1 NodeAddr={ADDRESSES["worker1"]} CPUs=1 RealMemory=4096
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def start_munge(node, key):
    socket = "--socket=/run/munge.socket"
    files = [f"--key-file={key}", "--pid-file=/run/munge.pid", "--seed-file=/run/munge.seed"]
    munged = node.start("munged", "--foreground", "--force", socket, *files)
    wait_until(lambda: "MUNGE:" in node.run("munge", "-n", socket, status=None), munged, pause=0.5)


class Slurm:
    def __init__(self, boot, home):
        self.home = home
        (home / "slurm.conf").write_text(CONFIGURATION)
        (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")  # which no plugin here uses
        (key := home / "munge.key").write_bytes(os.urandom(128))
        key.chmod(0o600)
        # The token is the one that the head writes to the shared home.
        shared = {"HOME": str(home), "SLURM_CONF": str(home / "slurm.conf"), "RAY_AUTH_TOKEN": ""}
        self.nodes = self.head, self.worker = [boot(name, **shared) for name in NODES]
        for node in self.nodes:
            start_munge(node, key)
        controller = self.head.start("slurmctld", "-D")
        for node in self.nodes:
            node.start("slurmd", "-D", "-N", node.name)
        wait_until(self.idle, controller, pause=0.5)

    def idle(self):
        return self.head.run("sinfo", "-hN", "-o%T", status=None).split() == ["idle", "idle"]

    def sbatch(self, *words):
        flags = ["--parsable", "--cpus-per-task=1", "--time=20", f"--chdir={self.home}"]
        script, start = ROOT / "cluster" / "slurm.sbatch", ROOT / "cluster" / "start.sh"
        return self.head.run("sbatch", *flags, script, *words, RAYSEL_START=start).strip()

    def output(self, job):
        path = self.home / f"slurm-{job}.out"
        return path.read_text() if path.exists() else ""

    def final_state(self, job):
        """Once the job and its nodes have finished."""

        def ended():
            state = self.head.run("squeue", "-h", "--states=all", f"--job={job}", "-o%T").strip()
            return state not in ("PENDING", "RUNNING", "COMPLETING") and self.idle() and state

        return wait_until(ended, pause=1)


@pytest.fixture(scope="module")
def slurm(boot, study, tmp_path_factory):
    shutil.copytree(study, home := tmp_path_factory.mktemp("home"), dirs_exist_ok=True)
    return Slurm(boot, home)


def test_a_job_meets_its_time_limit_and_goes_on_in_the_next(slurm, gate, local_numbers):
    gate.close()
    first = slurm.sbatch("job.toml", "--out=results")
    wait_until(lambda: gate.hosts("waiting") == set(NODES))
    slurm.head.run("scontrol", "update", f"JobId={first}", "EndTime=now+2")
    assert slurm.final_state(first) == "TIMEOUT"
    assert "worker1 joined" in slurm.output(first)
    for node in slurm.nodes:
        wait_until(lambda node=node: not node.processes("raylet") + node.processes("on_head"))
        assert not files_with(node.disk, PATIENT_ID)

    left_by_the_limit = {path for node in slurm.nodes for path in node.temporary.glob("raysel.*")}
    gate.open()
    second = slurm.sbatch("job.toml", "--out=results")
    assert slurm.final_state(second) == "COMPLETED"
    assert "Resuming" in slurm.output(second)
    assert "Tracking failed" not in slurm.output(second)
    assert numbers(slurm.home / "results") == local_numbers
    for node in slurm.nodes:
        assert set(node.temporary.glob("raysel.*")) <= left_by_the_limit


def test_a_worker_that_cannot_join_is_named(slurm, gate, local_numbers):
    gate.open()
    slurm.worker.temporary.rename(slurm.worker.disk / "gone")
    slurm.worker.temporary.touch()  # so Ray can have no folder there
    job = slurm.sbatch("job.toml", "--out=alone", "--fresh", "--no-tracking")
    assert slurm.final_state(job) == "COMPLETED"
    assert "worker1 has not joined" in slurm.output(job)
    assert numbers(slurm.home / "alone") == local_numbers
