"""Having the cluster's own raysel do something, with nothing but the Jobs API."""

import json
import shlex
import time
import uuid
from typing import Any

from raysel import __version__
from raysel.errors import InputError
from raysel.remote.client import FINISHED, Cluster
from raysel.remote.head import ANSWER

START_SECONDS = 60
POLL_SECONDS = 0.1
# Must work where raysel is missing, or of another version. One line, since Ray's log repeats it.
ENTRY = (
    "import sys; from importlib.util import find_spec; "
    "found = find_spec('raysel') and getattr(__import__('raysel'), '__version__', None); "
    "found == sys.argv[1] or sys.exit('Found %s in %s.' % "
    "('raysel %s' % found if found else 'no raysel', sys.executable)); "
    "from raysel.cli.on_head import main; sys.exit(main(sys.argv[2]))"
)


def entrypoint(action: str, **arguments: Any) -> str:
    request = json.dumps({"action": action, **arguments})
    return shlex.join(["python", "-c", ENTRY, __version__, request])


class HeadCall:
    """A short job. It starts at once, so the caller can do other work before asking its answer."""

    def __init__(self, cluster: Cluster, action: str, **arguments: Any) -> None:
        self._cluster = cluster
        self.node_id = ""  # of the head, once it has answered
        self._id = f"raysel_{action}_{uuid.uuid4().hex}"
        cluster.submit(self._id, entrypoint(action, **arguments))

    def answer(self) -> Any:
        deadline = time.monotonic() + START_SECONDS
        while (details := self._cluster.details(self._id))["status"] not in FINISHED:
            if details["status"] == "PENDING" and time.monotonic() > deadline:
                self._cluster.stop(self._id)
                raise OSError(f"The cluster started no job in {START_SECONDS} s.")
            time.sleep(POLL_SECONDS)
        self.node_id = details.get("driver_node_id") or ""
        log = self._cluster.logs(self._id)
        self._cluster.forget(self._id)
        _, answered, text = log.partition(ANSWER)
        if not answered:
            reason = (log or details.get("message") or "").strip().rpartition("\n")[2]
            raise InputError(
                f"The cluster needs raysel {__version__} on every node, in the environment that was"
                f" active when Ray started. {reason}"
            )
        answer = json.loads(text.partition("\n")[0])
        if "error" in answer:
            raise InputError(answer["error"])
        return answer["value"]
