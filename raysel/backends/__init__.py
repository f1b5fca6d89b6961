"""Where units of work run."""

from collections.abc import Sequence
from importlib.util import find_spec

from raysel.backends.base import Backend
from raysel.errors import InputError, suggestion

NAMES = ("serial", "local", "ray")


def open_backend(
    name: str, workers: int | None = None, address: str | None = None, preload: Sequence[str] = ()
) -> Backend:
    """The named back end. Local workers import the modules in `preload` while they wait."""
    if name not in NAMES:
        raise InputError(f"Unknown back end {name!r}.{suggestion(name, NAMES)}")
    if workers is not None and workers < 1:
        raise InputError(f"workers cannot be {workers}. It must be at least 1.")
    if address or name == "ray":
        if not find_spec("ray"):
            raise InputError("Ray is not installed, as on any Intel Mac. Use --backend local.")
        from raysel.backends.on_ray import RayBackend

        return RayBackend(workers, address)
    if name == "local":
        from raysel.backends.local import LocalBackend

        return LocalBackend(workers, preload)
    from raysel.backends.serial import SerialBackend

    return SerialBackend()


def runs_on_cluster(name: str, address: str | None) -> bool:
    """Whether that back end would use a running Ray, rather than start workers here."""
    if not address and name != "ray":
        return False
    from raysel.backends.ray_connection import joins_cluster

    return joins_cluster(address)
