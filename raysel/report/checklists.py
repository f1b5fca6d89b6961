"""The TRIPOD+AI and CLEAR checklists, filled in as far as a result can."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files

from raysel.report.answer import (
    added_value,
    answer,
    caveats,
    expected_performance,
    signature_heading,
)
from raysel.report.blocks import Block, PageTable
from raysel.report.cohort import sample_size
from raysel.report.methods_text import MethodsText
from raysel.report.presentation import presentation_of
from raysel.report.signature import model_output
from raysel.report.wording import listed, metric_name
from raysel.study.result.stored import StoredResult

FOR_AUTHORS = "For the authors."


def checklists(result: StoredResult, text: MethodsText) -> Iterator[Block]:
    facts = text.passages | _facts(result)
    lists = tomllib.loads(files(__package__).joinpath("checklists.toml").read_text("utf-8"))
    for name, checklist in lists.items():
        rows = [
            (item, topic, " ".join(filter(None, map(facts.__getitem__, keys))) or FOR_AUTHORS)
            for item, topic, *keys in checklist["items"]
        ]
        filled = sum(row[2] != FOR_AUTHORS for row in rows)
        yield PageTable(
            name,
            f"{checklist['title']}, with facts for {filled} of its {len(rows)} items",
            ("<Item", "<Topic", "<What raysel knows"),
            rows,
            f"Most items need more than this. Their full wording is in {checklist['source']}.",
            folded=True,
        )


def _facts(result: StoredResult) -> dict[str, str]:
    """Empty where raysel knows nothing."""
    presentation = presentation_of(result)
    facts = {
        "answer": " ".join(answer(result)),
        "caveats": " ".join(caveats(result)),
        "notes": " ".join(result.notes),
        "sample_size": sample_size(result),
        "columns": f"Of {result.columns_read:,} columns, {len(result.set_aside):,} were set aside, "
        f"and {result.n_features:,} features were offered. See The cohort.",
        "outcome": presentation.outcome_columns(),
        "sites": f"There were {len(result.sites)} sites." if result.sites else "",
        "by_site": "See Sites." if result.sites else "",
        "clinical": f"The clinical variables: {listed(result.clinical)}."
        if result.clinical
        else "",
        "added_value": " ".join(added_value(result)),
        "cohort": "See The cohort.",
        "updating": "No earlier model was updated.",
        "external": "This study's validation is internal. raysel validate tests the model on "
        "other cohorts, and compares them with this one.",
        "settings": "result.json holds every setting and the data's hash.",
        "imbalance": presentation.imbalance,
        "reliability": "No repeat readings were given.",
        "tests": "",
        "performance": "",
    }
    if result.retest:
        facts["reliability"] = " ".join(result.retest.notes)
    if result.comparisons:
        facts["tests"] = (
            f"The {metric_name(result)} was compared by the corrected resampled t test, with "
            "Holm's correction. See Comparison of methods."
        )
    if result.best:
        facts["performance"] = f"{expected_performance(result)} See Performance."
    see = f"See {signature_heading(result)}"
    of_the_signature = {
        "model_file": f"model.json holds the whole model. {see}.",
        "output": model_output(result) if result.model else "",
        "features": f"{see}.",
        "interpretation": f"{see}, for each feature's role and effect.",
        "in_use": "raysel predict applies the model. A missing value is filled as in training, "
        "and a row with no feature gets no prediction.",
    }
    absent = "No reliable signature was found."
    return facts | {
        key: text if result.has_signature else absent for key, text in of_the_signature.items()
    }
