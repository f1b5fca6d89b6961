"""Finished units on disk, a line for each batch that arrives, so that a study can go on."""

import io
import json
import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from raysel.backends.base import UnitResult
from raysel.kernels.subsets import padded
from raysel.study.planning.problem import TrialResult, Unit


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier: dict[Unit, UnitResult] = {}
        if path.exists():
            self.earlier, whole = decoded_journal(path.read_bytes())
            os.truncate(path, whole)

    def append(self, results: Sequence[UnitResult]) -> None:
        with self.path.open("ab") as file:
            file.write(journal_line(results))


def journal_line(results: Sequence[UnitResult]) -> bytes:
    items = [(o.unit, o.status, _encoded(o.value), o.seconds) for o in results]
    return json.dumps(items).encode() + b"\n"


def decoded_journal(content: bytes) -> tuple[dict[Unit, UnitResult], int]:
    """Its units, and the length of its whole lines."""
    units, whole = dict[Unit, UnitResult](), 0
    for line in io.BytesIO(content):
        try:
            results = [_decoded(*item) for item in json.loads(line[: line.index(b"\n")])]
        except ValueError, TypeError:
            break  # torn by a crash or a full disk; its units run again
        units.update({result.unit: result for result in results})
        whole += len(line)
    return units, whole


def _encoded(value: Any) -> Any:
    if not isinstance(value, TrialResult):
        return value
    decisions = b64encode(value.decisions.astype("<f8").tobytes()).decode()
    return value.selected.tolist(), decisions, value.decisions.shape, value.inner_score


def _decoded(unit: list[Any], status: Any, value: Any, seconds: float) -> UnitResult:
    if isinstance(value, list):
        selected, decisions, shape, inner_score = value
        value = TrialResult(
            padded(selected),
            np.frombuffer(b64decode(decisions), "<f8").reshape(shape),
            inner_score,
        )
    key = Unit(*unit)
    return UnitResult(key._replace(among=tuple(key.among)), status, value, seconds)
