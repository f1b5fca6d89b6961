"""What is fitted on training rows before a model is: `from raysel.preprocessing import ComBat`.

The scikit-learn transformers are imported on first use, so that workers need not load scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from raysel.preprocessing.transformers import AdjustConfounders, ComBat

__all__ = ["AdjustConfounders", "ComBat"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.transformers"), name)
