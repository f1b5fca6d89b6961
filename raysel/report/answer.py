"""A result in three sentences."""

import math

from raysel.study.result import Result

NO_SIGNATURE = "No reliable signature was found"
NAMED = 3


def answer(result: Result) -> list[str]:
    negative, positive = (class_name(result, label) for label in result.classes)
    if result.best is None:
        auc = [] if math.isnan(result.auc.value) else [f"The held-out AUC is {result.auc}."]
        return [
            f"{NO_SIGNATURE}: every method was excluded or failed.",
            *auc,
            "The table of methods gives each one's reason.",
        ]
    count, stability = len(result.features), _stability(result)
    contenders = result.summary.dropna(subset="auc")["status"].ne("reference").sum()
    corrected = f", corrected for choosing among {contenders} methods" * int(contenders > 1)
    tested = "" if result.permutation_p is None else f"; permutation p = {result.permutation_p:.3g}"
    auc_sentence = f"The AUC to expect on new patients is {result.auc}{corrected}{tested}."
    if not result.signal:
        return [
            f"{NO_SIGNATURE}: these features do not tell {positive} from {negative} clearly "
            "better than chance.",
            auc_sentence,
            f"The top method, {result.best}, has {stability}, but its features should not be "
            "reported as a signature.",
        ]
    names = ", ".join(result.features[:NAMED])
    return [
        f"{result.best} tells {positive} from {negative} with {count:,} of "
        f"{result.n_features:,} features{', led by' if count > NAMED else ':'} {names}.",
        auc_sentence,
        f"Its choice of features has {stability}.",
    ]


def class_name(result: Result, label: str) -> str:
    """A code such as 1 says nothing without its column."""
    return label if len(label) > 1 and label[0].isalpha() else f"{result.target} = {label}"


def _stability(result: Result) -> str:
    if math.isnan(result.stability.value):
        return "no stability to measure, since it keeps every feature"
    shuffled = result.shuffled_stability
    beside = "" if math.isnan(shuffled) else f", against {shuffled:.2f} with shuffled labels"
    return f"a stability of {result.stability.value:.2f}{beside}"
