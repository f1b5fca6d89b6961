"""A result in three sentences, and what a reader must know beside them."""

import math
from collections.abc import Iterator
from statistics import fmean

from raysel.study.result import Result

NO_SIGNATURE = "No reliable signature was found"
NAMED = 3
CLEAR_AUC_GAP = 0.05
STEADY = 0.6  # a stability far above what searches reach on noise
LINEAR = ("ridge", "logistic")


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
    corrected = f", corrected for choosing among {result.contenders} methods"
    corrected *= result.contenders > 1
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


def caveats(result: Result) -> Iterator[str]:
    summary = result.summary
    steady = (summary["inner_score"].notna() & (summary["stability"] >= STEADY)).any()
    if steady and not result.signal and result.configuration["classifier"].startswith(LINEAR):
        yield (
            "A search keeps finding the same features. They may predict only together, which a "
            "linear classifier cannot see and --classifier svm can."
        )
    if result.best is None:
        return
    best = result.row()
    sharper = summary[
        (summary["auc"] >= best["auc"] + CLEAR_AUC_GAP) & (summary["p_value"] <= 0.05)
    ]
    for rival in sharper.nlargest(1, "score").to_dict("records"):
        why = "less stable" if rival["stability"] < best["stability"] else "could not win"
        yield (
            f"{rival['method']} was more accurate ({rival['auc']:.3f} against "
            f"{best['auc']:.3f}, before correction), but {why}. If you take it instead, "
            "its AUC needs confirming on other patients."
        )
    if sites := [site for site in result.sites if not math.isnan(site.auc.value)]:
        mean = fmean([site.auc.value for site in sites], [site.n_samples for site in sites])
        lower = ", so do not expect the first figure at a new site" * (mean < result.auc.low)
        yield f"On sites left out in turn, the mean AUC is {mean:.3f}{lower}."


def class_name(result: Result, label: str) -> str:
    """A code such as 1 says nothing without its column."""
    return label if len(label) > 1 and label[0].isalpha() else f"{result.target} = {label}"


def _stability(result: Result) -> str:
    if math.isnan(result.stability.value):
        return "no stability to measure, since it keeps every feature"
    shuffled = result.shuffled_stability
    beside = "" if math.isnan(shuffled) else f", against {shuffled:.2f} with shuffled labels"
    return f"a stability of {result.stability.value:.2f}{beside}"
