"""The C allocator of a process that runs units."""

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Once it has freed a large block, glibc reuses the memory of smaller ones.

    Until then it returns each to the system, and faulting it back in costs more than a fit.
    """
    np.empty(30_000_000, dtype=np.uint8)
