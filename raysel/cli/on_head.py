"""Where a job that `raysel submit` or `raysel job` sent begins, on the cluster's head."""

import json

from raysel.cli import main as command_line
from raysel.cli.interrupts import exit_on_signals
from raysel.remote import head


def main(request: str) -> int:
    arguments = json.loads(request)
    action = arguments.pop("action")
    if action == "run":
        exit_on_signals()
        return command_line(head.prepare_run(**arguments))
    print(head.answer(action, arguments))
    return 0
