"""The name under which a method's `select` is documented to take its training set."""

from raysel.models.training import TrainingSet as Sample
from raysel.models.training import once

__all__ = ["Sample", "once"]
