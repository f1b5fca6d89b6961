"""What a strict type checker sees of a user's script."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import pandas as pd
import raysel
from raysel.selectors import TScore

table = pd.read_csv("patients.csv")
result = raysel.compare(table, "outcome", methods=[TScore(n_features=3), "lasso"], trials=20)
reveal_type(result)
reveal_type(result.auc.low)
reveal_type(result.confirmed)
reveal_type(result.predict(table))
reveal_type(TScore().fit(table, table["outcome"]).scores_)
raysel.compare(table, trails=20)
raysel.compare(table, backend="cloud")
TScore(n_features="three")
"""


def test_a_users_script_gets_real_types(monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(__file__).parents[2])
    Path(config := ".mypy_cache/user.ini").parent.mkdir(exist_ok=True)
    Path(config).write_text("[mypy]\nstrict = True\nfollow_imports = silent\n")
    lines = mypy.run(["--config-file", config, "-c", SCRIPT])[0].splitlines()
    revealed = [line for line in lines if "Revealed type" in line]
    expected = ["results.Result", "float", "list[", "DataFrame", "ndarray"]
    assert all(word in line for word, line in zip(expected, revealed, strict=True))
    assert [line.split(":")[1] for line in lines if ": error" in line] == ["13", "14", "15"]
