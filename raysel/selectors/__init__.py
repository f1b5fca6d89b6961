"""Feature selectors, as scikit-learn estimators: `from raysel.selectors import TScore`.

Each is imported on first use, so that a study's workers need not load scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from raysel.selectors.catalogue import GROUPS as GROUPS
from raysel.selectors.catalogue import METHODS as METHODS
from raysel.selectors.catalogue import NAMES_OF_CLASSES
from raysel.selectors.catalogue import PAPER_LABELS as PAPER_LABELS
from raysel.selectors.catalogue import SUPERVISED as SUPERVISED
from raysel.selectors.catalogue import UNSUPERVISED as UNSUPERVISED
from raysel.selectors.catalogue import describe as describe
from raysel.selectors.catalogue import method_class as method_class

if TYPE_CHECKING:
    from raysel.selectors.methods.correlation.estimators import *  # noqa: F403
    from raysel.selectors.methods.forests.estimators import *  # noqa: F403
    from raysel.selectors.methods.information.estimators import *  # noqa: F403
    from raysel.selectors.methods.lasso.estimators import *  # noqa: F403
    from raysel.selectors.methods.similarity.estimators import *  # noqa: F403
    from raysel.selectors.methods.sparse.estimators import *  # noqa: F403
    from raysel.selectors.methods.univariate.estimators import *  # noqa: F403
    from raysel.selectors.methods.wrappers.estimators import *  # noqa: F403
else:
    __all__ = list(NAMES_OF_CLASSES)

    def __getattr__(class_name: str) -> type:
        if class_name not in NAMES_OF_CLASSES:
            raise AttributeError(f"module {__name__!r} has no attribute {class_name!r}")
        package = METHODS[NAMES_OF_CLASSES[class_name]].package
        return getattr(import_module(f"{package}.estimators"), class_name)

    def __dir__() -> list[str]:
        return __all__
