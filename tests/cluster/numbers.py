"""What must be equal wherever a study ran."""

import raysel


def numbers(folder):
    result = raysel.load(folder)
    assert set(result.summary["status"]) == {"ok"}
    summary = result.summary.drop(columns="seconds").to_csv()
    headline = repr((result.best, result.features, result.auc, result.stability))
    return headline, summary, result.frequencies.to_csv()
