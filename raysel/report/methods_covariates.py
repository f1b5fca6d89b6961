"""What a methods section says of sites, clinical and adjusting variables."""

from collections.abc import Callable, Iterator

from raysel.report.wording import listed
from raysel.study.result.stored import StoredResult


def covariate_gaps(result: StoredResult) -> Iterator[str]:
    rows = result.n_samples
    gaps = {
        result.covariate_columns[variable.name]: rows - variable.known[0]
        for variable in (result.cohort.characteristics if result.cohort else ())
        if variable.name in (*result.clinical, *result.adjusted_for) and variable.known[0] < rows
    }
    if not gaps:
        return
    counts = listed([f"{name} ({count:,})" for name, count in gaps.items()])
    if result.format < 3:
        yield f"Missing values of {counts} were replaced by the training median."
    else:
        yield f"Rows that lacked {counts} formed a group of their own in every model."
    if result.tested_rows and result.tested_rows < rows:
        yield f"Models were tested on the {result.tested_rows:,} rows that could be adjusted."
    if result.complete_rows and result.complete_rows < rows:
        yield (
            "The added value and the confirmation of features used only the "
            f"{result.complete_rows:,} rows with none of these missing."
        )


def confounders(result: StoredResult, cite: Callable[[str], str]) -> Iterator[str]:
    if result.sites:
        yield "Features were selected, and models fitted and scored, within sites."
    if result.model and len(result.model.link.baselines):
        yield "The final model had a baseline for each site, shrunk towards that of all sites."
    if result.configuration.get("harmonize"):
        yield (
            f"Sites were harmonised by ComBat {cite('johnson')}, fitted to each training "
            "set without the outcome."
        )
    if result.adjusted_for:
        names = _columns(result, result.adjusted_for)
        curves = ", allowing for curved effects" if result.format > 2 else ""
        yield f"In each training set, we regressed {names} out of the features{curves}."
    if result.clinical:
        yield (
            f"Every model held the clinical variables ({_columns(result, result.clinical)}), and "
            "features were selected for what they added to these."
        )
    if result.clinical and result.format > 2:
        yield (
            "A clinical variable's effect was allowed to curve where the training patients "
            "clearly showed that, and was shrunk according to its evidence. The features were "
            "said to add if the interval of their gain was above 0 and the held-out scores "
            "predicted the outcome given the clinical variables, or if the gain was positive "
            "and one of them was confirmed."
        )


def _columns(result: StoredResult, variables: list[str]) -> str:
    """A text column's indicators count once."""
    return listed(list(dict.fromkeys(result.covariate_columns[name] for name in variables)))
