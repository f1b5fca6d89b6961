"""Ray's Jobs API over HTTP.

Ray's own client takes seconds to import, waits for ever, and lets RAY_ADDRESS override the
address that the user typed.
"""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import requests

from raysel.backends.machine import Node
from raysel.backends.ray_internals import PACKAGE_PREFIX
from raysel.errors import InputError

FINISHED = {"SUCCEEDED", "FAILED", "STOPPED"}
FIRST_ANSWER_SECONDS = 5
ANSWER_SECONDS = 300
MOST_NODES = 10_000  # the most that Ray lists
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
ADDRESS_HELP = "the cluster's dashboard, such as http://127.0.0.1:8265"


class Cluster:
    def __init__(self, address: str) -> None:
        self.address = (address if "://" in address else f"http://{address}").rstrip("/")
        self._http = requests.Session()
        if token := _token():
            self._http.auth = _Bearer(token)
        try:
            # A proxy must not see data that is meant for this machine, or for a tunnel on it.
            self._http.trust_env = urlsplit(self.address).hostname not in LOOPBACK
            self._call("GET", "version", timeout=FIRST_ANSWER_SECONDS).json()["ray_version"]
        except InputError:
            raise
        except OSError, ValueError, LookupError, TypeError:
            raise InputError(
                f"No Ray cluster answers at {self.address}. The address is {ADDRESS_HELP}."
            ) from None

    def upload(self, package: bytes) -> str:
        name = f"{PACKAGE_PREFIX}{hashlib.sha256(package).hexdigest()[:32]}.zip"
        if not self._call("GET", f"packages/gcs/{name}", may_be_missing=True).ok:
            self._call("PUT", f"packages/gcs/{name}", data=package)
        return f"gcs://{name}"

    def submit(
        self, job_id: str, entrypoint: str, package: str | None = None, code: str | None = None
    ) -> None:
        request = {"submission_id": job_id, "entrypoint": entrypoint}
        environment: dict[str, Any] = {"working_dir": package} if package else {}
        environment |= {"py_modules": [code]} if code else {}
        self._call("POST", "jobs/", json=request | {"runtime_env": environment})

    def jobs(self) -> list[dict[str, Any]]:
        """Those that came through the Jobs API."""
        return [job for job in self._call("GET", "jobs/").json() if job.get("submission_id")]

    def nodes(self) -> list[Node]:
        listed = self._call("GET", "v0/nodes", params={"limit": MOST_NODES}).json()
        return [
            Node(
                node["node_name"],
                int(node["resources_total"].get("CPU", 0)),
                int(node["resources_total"].get("memory", 0)),
                has_driver=node["is_head_node"],
            )
            for node in listed["data"]["result"]["result"]
            if node["state"] == "ALIVE"
        ]

    def download(self, node_id: str, name: str, target: Path) -> None:
        """A file from a node's log folder."""
        query = {"node_id": node_id, "filename": name, "lines": -1, "timeout": ANSWER_SECONDS}
        target.write_bytes(self._call("GET", "v0/logs/file", params=query).content)

    def details(self, job_id: str) -> dict[str, Any]:
        return dict(self._about(job_id, "GET"))

    def logs(self, job_id: str) -> str:
        """Without the line in which Ray repeats the command."""
        lines = self._about(job_id, "GET", "/logs")["logs"].splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith("Running entrypoint for job"))

    def stop(self, job_id: str) -> None:
        self._about(job_id, "POST", "/stop")

    def forget(self, job_id: str) -> None:
        self._about(job_id, "DELETE")

    def _about(self, job_id: str, method: str, action: str = "") -> Any:
        response = self._call(method, f"jobs/{quote(job_id, safe='')}{action}", may_be_missing=True)
        if not response.ok or not job_id.strip("."):
            raise InputError(f"The cluster at {self.address} has no job {job_id!r}.")
        return response.json()

    def _call(
        self, method: str, path: str, may_be_missing: bool = False, **options: Any
    ) -> requests.Response:
        options = {"timeout": ANSWER_SECONDS, "allow_redirects": False} | options
        try:
            response = self._http.request(method, f"{self.address}/api/{path}", **options)
        except requests.RequestException:
            raise ConnectionError(f"Lost the connection to {self.address}.") from None
        is_mlflow = 'realm="raysel"' in response.headers.get("WWW-Authenticate", "")
        if response.status_code in {401, 403} and not is_mlflow:
            problem = "refused your token" if self._http.auth else "needs a token"
            raise InputError(
                f"The cluster at {self.address} {problem}. Put the head's ~/.ray/auth_token in the"
                " same place here, or in RAY_AUTH_TOKEN. If it has none, set"
                " RAY_AUTH_MODE=disabled."
            )
        if not response.ok and not (may_be_missing and response.status_code == 404):
            reason = response.text.strip().rpartition("\n")[2]
            raise OSError(f"{self.address} answered {response.status_code}: {reason}")
        return response


class _Bearer(requests.auth.AuthBase):
    """As a plain header, the token would lose to an entry in ~/.netrc."""

    def __init__(self, token: str) -> None:
        self._token = token

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _token() -> str:
    """From where Ray looks for it."""
    if os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return ""
    if token := os.environ.get("RAY_AUTH_TOKEN", "").strip():
        return token
    named = os.environ.get("RAY_AUTH_TOKEN_PATH")
    try:
        return Path(named or "~/.ray/auth_token").expanduser().read_text().strip()
    except OSError as error:
        if named:
            raise InputError(f"Cannot read RAY_AUTH_TOKEN_PATH: {error}") from None
        return ""
