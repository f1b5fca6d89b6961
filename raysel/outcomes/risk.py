"""Outcomes that give each row a risk: of being positive, or of an event by the horizon."""

from abc import ABC, abstractmethod

from raysel.arrays import Floats, Ints
from raysel.metrics.interval import Interval


class HasRisk(ABC):
    @abstractmethod
    def status(self) -> tuple[Ints, Floats]:
        """Who is a case, and each row's weight."""

    @abstractmethod
    def observed_risk(self, patients: float) -> Interval:
        """The share of cases in these rows, which are worth so many patients."""
