"""What the reader was told in training holds in a run folder, in `predict` and in a bundle."""

import io
import json
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import raysel
from raysel.cli import main
from raysel.data.reading import Reading
from raysel.remote.bundle import bundle
from raysel.study.planning.jobs import load_job

QUICK = {"methods": "f_score", "n_features": 2, "trials": 4, "backend": "serial", "permutations": 0}


@pytest.fixture
def lesions():
    """Two rows for each of 30 patients, whose class shows in a column with a missing code."""
    random = np.random.default_rng(0)
    patient = np.arange(60) // 2
    frame = pd.DataFrame(random.normal(size=(60, 4)), columns=["体积", "b", "c", "d"])
    frame["体积"] += 10 + 2 * (patient % 2)
    frame.loc[[5, 8], "体积"] = 0
    return frame.assign(
        Akte=[f"zq{n:03d}x" for n in patient],
        diagnosis=np.where(patient % 2, "恶性", "良性"),
        centre=["Bonn", "Lyon", "Oslo"] * 20,
    )


def test_overrides_reach_predict_and_no_id_reaches_the_folder(lesions, save, tmp_path, capsys):
    lesions.loc[0, "diagnosis"] = None  # so that a row is listed by its id
    files = [
        save(part.to_csv(index=False).encode("gb18030"), f"{name}.csv")
        for name, part in (("early", lesions[:30]), ("late", lesions[30:]))
    ]
    overrides = {"encoding": "gb18030", "stack": True, "id": "Akte", "missing": "体积=0"}
    out = tmp_path / "run"
    result = raysel.compare(files, target="diagnosis", drop="d", out=out, **overrides, **QUICK)
    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"missing_codes" in stored and b"zq0" not in stored

    frame = lesions.sample(frac=1, random_state=0).set_axis([7, 3, 3] * 20)
    expected = result.predict(frame.replace({"体积": {0: np.nan}}))
    assert expected.index.equals(frame.index)
    pd.testing.assert_frame_equal(result.predict(frame), expected)

    sideways = frame[["体积", "b", "c"]].set_axis([f"n{n}" for n in range(60)]).T
    path = save(sideways.to_csv().encode("gb18030"), "new.csv")
    capsys.readouterr()
    assert main(["predict", str(out), path, "--transpose", "--encoding", "gb18030"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    np.testing.assert_allclose(printed.probability, expected.probability, atol=1e-4)


def test_a_bundle_keeps_every_override(lesions, save):
    overrides = {
        "id": "Akte",
        "feature": ["centre"],
        "drop": ["d"],
        "missing": ["体积=0", "none"],
        "encoding": "utf-8",
        "transpose": False,
        "stack": False,
    }
    save(lesions)
    job = 'tables = "table.csv"\ntarget = "diagnosis"\n' + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in overrides.items()
    )
    made = bundle(load_job(Path(save(job, "job.toml"))), "job.toml")
    sent = tomllib.loads(zipfile.ZipFile(io.BytesIO(made.archive)).read("job.toml").decode())
    assert Reading(**{key: sent[key] for key in overrides}) == Reading(**overrides)
