"""CSV files in which text stays text when a spreadsheet opens them."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(frame: pd.DataFrame, path: Path | TextIO) -> None:
    """Write the table, with an apostrophe before any text that would run as a formula."""
    text = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    safe = frame.copy(deep=False)
    for name in text:
        safe[name] = frame[name].map(as_text)
    safe.to_csv(path, index=False, header=[as_text(name) for name in frame.columns])


def read_csv(path: Path, text_columns: Collection[str]) -> pd.DataFrame:
    """Read back what `write_csv` wrote."""
    import pandas as pd

    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    for name in frame.columns:
        frame[name] = frame[name].map(unescaped if name in text_columns else _as_number)
    return frame


def unescaped(text: str) -> str:
    """Without the apostrophe that stops a spreadsheet from running text as a formula."""
    return text[1:] if text.startswith("'") and FORMULA_START.match(text, 1) else text


def _as_number(cell: str) -> float:
    return float(cell or "nan")


def as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and FORMULA_START.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell
