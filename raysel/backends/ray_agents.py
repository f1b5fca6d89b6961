"""Ends a private Ray's agents with the driver. After a kill -9 they would stay for a minute."""

import subprocess
import sys

# A psutil.Process knows its start time, so it never kills a later owner of the same id.
GUARD = """
import contextlib, psutil, sys
agents = []
with contextlib.suppress(psutil.Error):
    agents = psutil.Process(int(sys.argv[1])).children()
sys.stdin.read()
for agent in agents:
    with contextlib.suppress(psutil.Error):
        agent.kill()
"""
_guards: list[subprocess.Popen[bytes]] = []  # their pipes close when this process ends


def end_with_driver(raylet: int) -> None:
    command = [sys.executable, "-P", "-c", GUARD, str(raylet)]
    _guards.append(subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True))
