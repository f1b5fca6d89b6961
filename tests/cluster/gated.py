"""A user's own selector, which a test can hold up in the middle of a study."""

import os
import time
from pathlib import Path

from sklearn.feature_selection import SelectKBest, f_classif

FREE_FITS = 6


class Gated(SelectKBest):
    """Notes each fit in the folder $GATE. While that holds `closed`, later fits wait."""

    def __init__(self, k=3):
        super().__init__(f_classif, k=k)

    def fit(self, X, y):
        gate = Path(os.environ["GATE"])
        if len(list(gate.glob("fit-*"))) >= FREE_FITS:
            while (gate / "closed").exists():
                (gate / f"waiting-{os.getpid()}").touch()
                time.sleep(0.05)
        (gate / f"fit-{time.time_ns()}-{os.getpid()}").touch()
        return super().fit(X, y)
