"""Fast, honest feature selection for small cohorts with many features."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that `import raysel` and `raysel --help` stay instant.
_HOMES = {
    "compare": "api.doors",
    "search": "api.doors",
    "load": "api.doors",
    "Result": "api.results",
    "Results": "api.results",
    "stability": "metrics.stability",
    "stability_test": "metrics.stability",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "selectors":
        return import_module("raysel.selectors")
    if name not in _HOMES:
        raise AttributeError(f"module 'raysel' has no attribute {name!r}")
    return getattr(import_module(f"raysel.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "selectors"]
