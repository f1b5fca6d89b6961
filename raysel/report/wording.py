"""Numbers and names as the report and the terminal write them."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from raysel.metrics.interval import Interval

if TYPE_CHECKING:
    from raysel.study.result.stored import StoredResult

NOTHING = "\N{EN DASH}"


def number(value: float, form: str = "z.3f") -> str:
    return NOTHING if math.isnan(value) else format(value, form)


def interval(estimate: Interval, form: str = "z.3f") -> str:
    """The ends have the value's digits, so it never seems to lie outside them."""
    if math.isnan(estimate.value) or math.isnan(estimate.low):
        return number(estimate.value, form)
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def signed(estimate: Interval) -> str:
    return interval(estimate, "+z.3f").replace("(", "(95% interval ")


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p)


def p_equals(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {number(p)}"


def form_for(unit: float) -> str:
    """A format that shows three digits of a quantity of this size."""
    if not unit > 0:
        return "z.3g"
    if not 1e-4 <= unit < 1e7:
        return "z.2e"
    return f"z.{max(2 - math.floor(math.log10(unit)), 0)}f"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" + ("" if round(count) == 1 else "s")


def listed(items: list[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if items[1:] else "".join(items)


def those_that_hold(conditions: Mapping[str, object]) -> list[str]:
    return [words for words, holds in conditions.items() if holds]


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def short(name: str, most: int = 60) -> str:
    """The name on one line, cut in the middle: radiomics names differ at both ends."""
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def metric_name(result: StoredResult) -> str:
    return result.outcome_type.metric_name
