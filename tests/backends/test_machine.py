import subprocess
import sys

import pytest

from raysel.backends import machine

MIB = 2**20
V2 = {"memory.max": 100 * MIB, "memory.current": 50 * MIB, "memory.stat": f"inactive_file {MIB}"}
V1 = {
    "memory.limit_in_bytes": 100 * MIB,
    "memory.usage_in_bytes": 50 * MIB,
    "memory.stat": f"cache 5\ntotal_inactive_file {MIB}",
}


@pytest.mark.parametrize(
    ("membership", "group", "files"),
    [
        ("0::/slurm/job/step", "slurm/job", V2),
        ("0::/", "", V2),
        ("5:cpu,cpuacct:/other\n4:memory:/slurm/job/step", "memory/slurm/job", V1),
        ("4:memory:/docker/seen-from-outside", "memory", V1),
    ],
)
def test_memory_is_what_a_control_group_leaves(membership, group, files, tmp_path, monkeypatch):
    (tmp_path / "own").write_text(membership)
    (tmp_path / group / "step").mkdir(parents=True)
    (tmp_path / group / "step" / "memory.max").write_text("max")
    for name, value in files.items():
        (tmp_path / group / name).write_text(f"{value}\n")
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    assert machine.usable_memory() == 51 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_within_the_address_space_limit():
    script = (
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({400 * MIB}, -1));"
        "from raysel.backends.machine import usable_memory; print(usable_memory())"
    )
    assert 100 * MIB < int(subprocess.check_output([sys.executable, "-c", script])) < 400 * MIB
