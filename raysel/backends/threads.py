"""One thread for numerical libraries: sums then come out the same, to the bit, everywhere."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

ONE_THREAD = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")},
    "VECLIB_MAXIMUM_THREADS": "1",
}


@contextmanager
def one_thread() -> Iterator[None]:
    """For a process that was not started with ONE_THREAD in its environment."""
    import scipy.linalg  # noqa: F401 - has a BLAS of its own, which must be loaded to be capped

    with ExitStack() as stack:
        if numba := sys.modules.get("numba"):
            stack.callback(numba.set_num_threads, numba.get_num_threads())
            numba.set_num_threads(1)
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1))
        yield


@lru_cache(maxsize=1)
def _thread_pools(_modules_imported: int) -> Any:
    """The search takes milliseconds, and only an import can change what it finds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
