import os
import re
import time
from pathlib import Path

import psutil
import pytest
import ray

from raysel.backends import open_backend, ray_internals
from raysel.backends.faults import MachineError
from raysel.errors import InputError
from tests.backends.units import in_worker, outcomes, table
from tests.processes import free_ports, wait_until

pytestmark = pytest.mark.ray


@pytest.fixture
def backend():
    with open_backend("ray", workers=2) as opened:
        yield opened


def held_bytes(backend):
    return ray.get(backend.store.held_bytes.options(max_task_retries=-1).remote())


def test_embedded_ray_is_on_loopback_and_has_no_reporting_process(backend):
    assert in_worker(backend, lambda _: os.getpid()) != os.getpid()
    addresses, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        try:
            commands.append(" ".join(process.cmdline()))
            addresses |= {connection.laddr.ip for connection in process.net_connections()}
        except psutil.Error:
            continue
    assert {address.removeprefix("::ffff:") for address in addresses} - {"::1"} == {"127.0.0.1"}
    assert not any("dashboard/dashboard.py" in command for command in commands)


def test_the_actor_holds_a_table_once_and_again_after_its_death(backend):
    X = table().X
    handles = [backend.share({"X": X.copy(), "study": number}) for number in range(3)]
    assert X.nbytes < held_bytes(backend) < 1.1 * X.nbytes

    ray.kill(backend.store, no_restart=False)
    wait_until(lambda: held_bytes(backend) == 0)
    (outcome,) = next(backend.map(lambda shared: lambda _: shared["X"].sum(), handles[0], [[0]]))
    assert outcome.value == X.sum()
    backend.share(None)
    assert held_bytes(backend) > X.nbytes


def test_the_next_study_gets_the_private_actor_without_the_last_ones_table():
    with open_backend("ray", workers=2) as first:
        handle, actor = first.share(table().X), first.store
        assert handle and held_bytes(first) > 0
    with open_backend("ray", workers=2) as second, open_backend("ray", workers=2) as beside:
        assert second.store is actor is not beside.store
        assert held_bytes(second) == 0


def test_a_death_while_linux_kills_for_memory_is_the_machines_fault(backend):
    def die_after_a_kill(_):
        context = ray.get_runtime_context()
        for path in Path(context.get_temp_dir(), context.get_session_name()).glob("raysel-*"):
            path.write_bytes(b"-1\n.")  # as if the count of kills had been lower at the start
        os._exit(1)

    with pytest.raises(MachineError, match="ran out of memory"):
        outcomes(backend, [[0]], lambda _: die_after_a_kill)


def test_after_a_node_is_lost_waiting_tasks_go_again_and_running_ones_stay(backend, tmp_path):
    def prepare(_):
        def run(unit):
            (tmp_path / f"began-{unit}-{os.getpid()}-{time.time_ns()}").touch()
            while unit and not (tmp_path / "go").exists():
                time.sleep(0.02)

        return run

    units = range(200)  # too many for one batch a worker
    arriving = backend.map(prepare, backend.share(None), [[unit] for unit in units])
    arrived = next(arriving)
    wait_until(lambda: len(list(tmp_path.glob("began-*"))) == 3)  # the first, and one a worker
    backend._node_cores["a-node-that-was-there-before"] = 1
    backend._count_workers()
    assert sum(not task.cancelled() for task in backend._in_flight) == 2 < len(backend._in_flight)
    (tmp_path / "go").touch()
    arrived += [outcome for batch in arriving for outcome in batch]
    assert sorted(outcome[:2] for outcome in arrived) == [(unit, "ok") for unit in units]


def test_rays_private_names_are_in_one_module_that_fails_clearly(pytestconfig, monkeypatch):
    root = pytestconfig.rootpath
    files = [*root.glob("raysel/**/*.py"), root / "cluster" / "start.sh"]
    private = re.compile(r"ray\._|ray\.scripts|_ray_pkg_|RAY_JOB_CONFIG")
    assert [file.name for file in files if private.search(file.read_text())] == ["ray_internals.py"]
    monkeypatch.delattr("ray._private.node.Node.start_api_server")
    with (
        pytest.raises(OSError, match=f"not work with Ray {ray.__version__}.*start_api_server"),
        ray_internals.without_api_server(),
    ):
        pass


def test_the_users_own_ray_is_used_and_left_running(backend, monkeypatch):
    monkeypatch.setattr("raysel.backends.ray_connection._connection", None)
    node = ray.get_runtime_context().get_node_id()
    with open_backend("ray", workers=1) as other:
        assert other.workers == 1
        assert in_worker(other, lambda _: ray.get_runtime_context().get_node_id()) == node
    assert ray.is_initialized()


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("http://127.0.0.1:{}", "raysel submit"),
        ("127.0.0.1:{}", "refused"),
        ("127.0.0.1", "HOST:PORT"),
    ],
)
def test_a_bad_address(address, message, monkeypatch):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    with pytest.raises(InputError, match=message):
        open_backend("local", address=address.format(*free_ports(1)))
