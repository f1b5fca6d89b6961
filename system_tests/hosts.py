"""Hosts on one machine: each has its own address, name, processes and disk, on a shared switch."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import psutil

from tests.processes import PATIENCE, background, family, is_running, kill, wait_until

ROOT = Path(__file__).parents[1]
NAMES = ("head", "worker1", "worker2", "laptop", "storage")
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(NAMES, 1)}
DISK = Path("/media")  # where each host sees its own disk
BOOT = f"""
set -e
hostname "$1"
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
mount --bind "$2/hosts" /etc/hosts
mount --bind "$2" {DISK}
ip link set lo up
echo booted
while true; do sleep 1; done
"""
_numbers = count()


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


class Host:
    def __init__(self, name, folder, environment):
        self.name, self.address, self.disk = name, ADDRESSES[name], folder / name
        self.home, self.temporary = self.disk / name, self.disk / "tmp"
        self.environment = {
            "HOME": str(DISK / name),
            "TMPDIR": str(DISK / "tmp"),
            "RAY_TMPDIR": str(DISK / "tmp"),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "OPENBLAS_NUM_THREADS": "1",
            **environment,
        }
        self._cable = f"cable{next(_numbers)}"
        self._running = ExitStack()

    def __enter__(self):
        for folder in (self.home, self.temporary):
            folder.mkdir(parents=True)
        # As Debian sets a machine up: its own name means loopback.
        known = ADDRESSES | {self.name: "127.0.1.1", "localhost": "127.0.0.1"}
        (self.disk / "hosts").write_text("".join(f"{ip} {name}\n" for name, ip in known.items()))
        alone = ["unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child"]
        command = [*alone, "bash", "-c", BOOT, "boot", self.name, self.disk]
        boot = self._running.enter_context(background(command, self.disk / "boot.log"))
        wait_until(lambda: "booted" in boot.log.read_text(), boot)
        (self._init,) = psutil.Process(boot.pid).children()
        ip(f"link add {self._cable} type veth peer name eth0 netns {self._init.pid}")
        ip(f"link set {self._cable} master switch up")
        self.run("ip", "address", "add", f"{self.address}/24", "dev", "eth0")
        self.run("ip", "link", "set", "eth0", "up")
        return self

    def __exit__(self, *_):
        self._init.kill()  # which ends all of the host's processes
        self._running.close()

    def start(self, *command, **environment):
        """A process that runs until it is stopped, or the host is."""
        log = self.disk.parent / f"{self.name}-{Path(command[0]).name}-{next(_numbers)}.log"
        enter = ["nsenter", "-t", self._init.pid, "--net", "--uts", "--pid", "--mount"]
        clean = ["env", "-i", f"--chdir={DISK / self.name}"]
        clean += [f"{name}={value}" for name, value in (self.environment | environment).items()]
        return self._running.enter_context(background([*enter, *clean, *command], log))

    def run(self, *command, status=0, **environment):
        """What the command printed. With `status=None`, any is accepted."""
        return finished(self.start(*command, **environment), status)

    def listens(self, port):
        probe = f": </dev/tcp/127.0.0.1/{port} && echo listening"
        return "listening" in self.run("bash", "-c", probe, status=None)

    def processes(self, word):
        """Those of this host with the word in their command line."""
        here = os.readlink(f"/proc/{self._init.pid}/ns/pid")
        found = []
        for process in psutil.process_iter(["cmdline"]):
            try:
                if os.readlink(f"/proc/{process.pid}/ns/pid") == here:
                    found += [process] * (word in " ".join(process.info["cmdline"] or ()))
            except OSError:  # it has ended
                continue
        return [process for process in found if is_running(process)]

    @contextmanager
    def cut_off(self):
        """Packets vanish, and neither side is told."""
        ip(f"link set {self._cable} nomaster")
        try:
            yield
        finally:
            ip(f"link set {self._cable} master switch")


def finished(process, status=0):
    try:
        process.wait(2 * PATIENCE)
    except subprocess.TimeoutExpired:
        kill(family(process))
        raise AssertionError(process.log.read_text()) from None
    printed = process.log.read_text()
    assert status in (None, process.returncode), printed
    return printed


def wait_for_line(process, text, times=1):
    wait_until(lambda: process.log.read_text().count(text) >= times, process)


def files_with(folder, content):
    """Links are not followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    found = []
    for path in paths:
        try:
            if path.is_file() and not path.is_symlink() and content in path.read_bytes():
                found.append(path)
        except FileNotFoundError:
            continue
    return found
