"""Fast, honest feature selection for small cohorts with many features."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0.dev0"

__all__ = [
    "InputError",
    "Result",
    "Results",
    "SignatureClassifier",
    "SignatureRegressor",
    "SignatureSurvival",
    "compare",
    "load",
    "preprocessing",
    "search",
    "selectors",
    "stability",
    "stability_test",
]

# Each is imported on first use, so that `import raysel` and `raysel --help` stay instant.
if TYPE_CHECKING:
    from raysel import preprocessing, selectors
    from raysel.api.estimators import SignatureClassifier, SignatureRegressor, SignatureSurvival
    from raysel.api.functions import compare, load, search
    from raysel.api.results import Result, Results
    from raysel.errors import InputError
    from raysel.metrics.stability import stability, stability_test
else:
    _HOMES = {
        "api.estimators": ("SignatureClassifier", "SignatureRegressor", "SignatureSurvival"),
        "api.functions": ("compare", "load", "search"),
        "api.results": ("Result", "Results"),
        "errors": ("InputError",),
        "metrics.stability": ("stability", "stability_test"),
    }

    def __getattr__(name: str) -> object:
        if name in ("preprocessing", "selectors"):
            return import_module(f"raysel.{name}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"raysel.{home}"), name)
        raise AttributeError(f"module 'raysel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
