"""A fingerprint of a user's own selectors and classifiers, so that editing one starts afresh."""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their versions are stored with a run, and their code is too large to read each time.
LIBRARIES = {"raysel", "sklearn", "numpy", "scipy", "pandas", "numba", *sys.stdlib_module_names}
INSTALLED = Path(sysconfig.get_path("purelib"))
DEFINITIONS = (ModuleType, FunctionType, type)


def fingerprint(values: list[Any]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(values, {}):
        digest.update(piece if isinstance(piece, bytes) else piece.encode())
    return digest.hexdigest()[:12]


def _pieces(value: Any, seen: dict[int, Any]) -> Iterator[bytes | str]:
    """All that decides what `value` does. `seen` keeps objects alive, so that no id is reused."""
    if isinstance(value, str | bytes | int | float | np.generic | None):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield value.tobytes()
    elif id(value) not in seen:
        seen[id(value)] = value
        for part in _parts(value):
            yield from _pieces(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if isinstance(value, list | tuple | np.ndarray):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, ModuleType):
        return _module_parts(value)
    if isinstance(value, FunctionType | type):
        return _definition_parts(value)
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    if hasattr(value, "to_numpy"):
        return [value.to_numpy(), getattr(value, "columns", None)]
    wrapped = ("func", "args", "keywords", "fget", "__func__", "__name__")  # by a partial, say
    inside = [getattr(value, name, None) for name in wrapped]
    package = type(value).__module__.partition(".")[0]
    state = (
        getattr(value, "__dict__", None)
        if package == "raysel" or package not in LIBRARIES
        else None
    )
    return [type(value), inside, state]


def _module_parts(module: ModuleType) -> list[Any]:
    file = Path(getattr(module, "__file__", None) or "")
    if module.__name__.partition(".")[0] in LIBRARIES or not file.is_file():
        return [module.__name__]
    if file.is_relative_to(INSTALLED):
        return [file.read_bytes()]
    return [file.read_bytes(), [v for v in vars(module).values() if isinstance(v, DEFINITIONS)]]


def _definition_parts(definition: FunctionType | type) -> list[Any]:
    module = str(definition.__module__)
    if module.partition(".")[0] in LIBRARIES:
        return [module, definition.__qualname__]
    # A notebook has no file, and a script's other lines are no part of the method.
    home = None if module == "__main__" else sys.modules.get(module)
    if isinstance(definition, type):
        members = {k: v for k, v in vars(definition).items() if callable(v) or k[:1] != "_"}
        members.pop("__dict__", None)
        return [home, definition.__qualname__, definition.__bases__, members]
    names = sorted(_names_in(definition.__code__) & definition.__globals__.keys())
    return [
        home,
        definition.__code__,
        definition.__defaults__,
        definition.__kwdefaults__,
        [cell.cell_contents for cell in definition.__closure__ or ()],
        None if home else [definition.__globals__[name] for name in names],
    ]


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)
