"""Failures that belong to the machine, and so say nothing about the method that met them."""

import errno
from collections.abc import Iterator

EXHAUSTED = {errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EDQUOT, errno.EFBIG}
# Under a limit on memory, the loader, threads and C++ fail with errors of no special class.
EXHAUSTED_TEXTS = (
    "failed to map segment",
    "cannot allocate memory",
    "can't start new thread",
    "std::bad_alloc",
)


class MachineError(OSError):
    """The machine ran out of something, or was lost. The work is unfinished, not failed."""

    def __str__(self) -> str:
        return (
            f"The run is unfinished: {self.args[0]}. Run it again with fewer --workers, or with "
            "more memory or disk. With a run folder, it goes on where it stopped."
        )


def raise_if_machine_fault(error: BaseException) -> None:
    """For code that goes on after a failure, which it must not do after the machine's."""
    for cause in _causes(error):
        if isinstance(cause, MachineError):
            raise cause
        exhausted = (
            isinstance(cause, MemoryError)
            or (isinstance(cause, OSError) and cause.errno in EXHAUSTED)
            or any(text in str(cause).lower() for text in EXHAUSTED_TEXTS)
        )
        if exhausted:
            raise MachineError(
                f"a machine ran out of memory or disk ({one_line(cause)})"
            ) from error


def one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Libraries wrap what they catch in errors of their own."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
