"""A user's own selector, which a test can hold up in the middle of a study."""

import os
import socket
import time
from pathlib import Path

from sklearn.feature_selection import SelectKBest, f_classif

FREE_FITS = 6


class Gated(SelectKBest):
    """Notes each fit in the folder $GATE. Later fits wait while that holds `closed`, and fail
    while it holds `no memory`.
    """

    def __init__(self, k=3):
        super().__init__(f_classif, k=k)

    def fit(self, X, y):
        gate, host = Path(os.environ["GATE"]), socket.gethostname()
        if len(list(gate.glob("fit-*"))) >= FREE_FITS:
            if (gate / "no memory").exists():
                raise MemoryError
            while (gate / "closed").exists():
                (gate / f"waiting-{os.getpid()}-{host}").touch()
                time.sleep(0.05)
        (gate / f"fit-{time.time_ns()}-{host}").touch()
        return super().fit(X, y)
