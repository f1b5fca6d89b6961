"""Dataclasses of numbers as JSON values, and back."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np


def to_plain(value: Any, kinds: Mapping[str, type] | None = None) -> dict[str, Any]:
    """With `kinds`, the result names its class."""
    named = {"kind": next(k for k, cls in kinds.items() if isinstance(value, cls))} if kinds else {}
    names = [item.name for item in fields(value)]
    return named | {name: np.asarray(getattr(value, name)).tolist() for name in names}


def from_plain[Numbers](cls: type[Numbers], plain: Mapping[str, Any]) -> Numbers:
    values = {name: value for name, value in plain.items() if name != "kind"}
    return cls(**{name: np.array(v) if isinstance(v, list) else v for name, v in values.items()})
