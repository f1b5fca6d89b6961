"""An estimate with its 95% interval."""

import math
from dataclasses import dataclass

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Interval:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "undefined"
        return f"{self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"


UNDEFINED = Interval(math.nan, math.nan, math.nan)


def share_interval(value: float, margin: float) -> Interval:
    return Interval(float(value), max(float(value - margin), 0.0), min(float(value + margin), 1.0))


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))
