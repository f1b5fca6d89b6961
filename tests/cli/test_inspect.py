import json

import pytest

from raysel.cli import main


@pytest.fixture
def table(tmp_path):
    rows = [
        f"P{n // 2},{n * 7 % 16 * 0.37 if n else ''},{'FM'[n % 3 > 0]},{n // 8}" for n in range(16)
    ]
    path = tmp_path / "table.csv"
    path.write_text("\n".join(["PatientID,[red]size\x1b[2J,sex,ill", *rows]))
    return str(path)


def test_it_shows_what_a_study_would_use(table, capsys):
    assert main(["inspect", table, "--target", "ILL"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "16 rows, 8 patients, 2 features, 1 missing value (3.1%)",
        "Outcome ill: 1 (positive, 8 rows) against 0 (8 rows)",
        "Indicators made from text: sex=M",
        "Set aside, id (1): PatientID",
        "Rows with the same PatientID are never split up.",
        "Features: [red]size\N{REPLACEMENT CHARACTER}[2J, sex=M",
    ]


def test_it_works_without_a_target(table, capsys):
    assert main(["inspect", table]) == 0
    assert "16 rows, 8 patients, 3 features" in capsys.readouterr().out


def test_wrong_input_is_one_message(table, capsys):
    assert main(["inspect", table, "--target", "il"]) == 2
    assert capsys.readouterr().err.endswith("Did you mean 'ill'?\n")


def test_json_gives_each_columns_role_and_follows_the_flags(table, capsys):
    flags = ["--drop", "sex", "--missing", "0.37", "--no-transpose", "--encoding", "utf-8"]
    assert main(["inspect", table, "--target", "ill", "--json", *flags]) == 0
    (schema,) = json.loads(capsys.readouterr().out)
    assert (schema["patients"], schema["grouped_by"]) == (8, ["PatientID"])
    assert [own["role"] for own in schema["columns"]] == ["id", "feature", "set aside", "outcome"]
    assert schema["columns"][1]["missing_codes"] == [0.37]
