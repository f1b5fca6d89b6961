"""CSV files in which text stays text when a spreadsheet opens them."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Write the table, with an apostrophe before any text that would run as a formula."""
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    safe = frame.copy(deep=False)
    for name in text:
        safe[name] = frame[name].map(_as_text)
    safe.to_csv(path, index=False, header=[_as_text(name) for name in frame.columns])


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and FORMULA_START.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
