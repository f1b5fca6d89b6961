"""The process that talks to MLflow. A line in is a call of a RunWriter; a line out, its answer."""

import json
import os
import sys
import threading
from queue import SimpleQueue
from typing import TextIO


def serve() -> None:
    calls, answers = open(os.dup(0)), open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what MLflow prints must not end up among the answers
    sys.stdout = sys.stderr
    inbox: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(calls, inbox), daemon=True).start()
    from raysel.tracking.runs import RunWriter

    writer = RunWriter()
    while True:
        call, arguments = json.loads(inbox.get())
        try:
            answer = {"value": getattr(writer, call)(*arguments)}
        except Exception as error:
            answer = {"error": str(error) or type(error).__name__}
        print(json.dumps(answer), file=answers, flush=True)


def _listen(calls: TextIO, inbox: SimpleQueue[str]) -> None:
    """In a thread, to end with the driver even amid a call, which would race the next run's."""
    for line in calls:
        inbox.put(line)
    os._exit(0)
