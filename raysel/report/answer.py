"""A result in a few sentences, and what a reader must know beside them."""

import math
from collections.abc import Iterator

from raysel.report.presentation import presentation_of
from raysel.report.wording import counted, form_for, metric_name, short, signed
from raysel.study.closing.confirmation import ERROR_RATE
from raysel.study.result.stored import StoredResult
from raysel.study.result.verdict import Verdict
from raysel.study.trials.rules import AS_GOOD

NO_SIGNATURE = "No reliable signature was found"
NAMED = 3
STEADY = 0.6  # a stability far above what searches reach on noise
LINEAR = ("ridge", "logistic", "shrunk")


def answer(result: StoredResult) -> list[str]:
    metric, presentation = metric_name(result), presentation_of(result)
    if result.best is None:
        known = not math.isnan(result.performance.value)
        return [
            f"{NO_SIGNATURE}: every method was excluded or failed.",
            *([f"The held-out {metric} is {result.performance}."] if known else []),
            "The table of methods gives each one's reason.",
        ]
    if result.verdict is Verdict.NO_SIGNAL:
        return [
            f"{NO_SIGNATURE}: these features do not {presentation.task()} clearly "
            f"better than {baseline(result)}.",
            expected_performance(result),
            f"The top method, {result.best}, has {_stability(result)}, but its features should "
            "not be reported as a signature.",
            *result.checks,
        ]
    if not result.has_signature:
        assert result.clinical_only
        opening = f"The clinical variables {presentation.task()}"
        if not result.clinical_only.low > result.outcome_type.chance:
            opening = f"With the clinical variables, a model {presentation.task('s')}"
        return [
            f"{opening}, but no signature that adds to them was found.",
            expected_performance(result),
            *added_value(result),
            *result.checks,
        ]
    count = len(result.features)
    names = ", ".join(short(name, 80) for name in result.features[:NAMED])
    beside = "the clinical variables and " if result.clinical else ""
    return [
        f"{result.best} {presentation.task('s')} with {beside}{count:,} of "
        f"{result.n_features:,} features{', led by' if count > NAMED else ':'} {names}.",
        expected_performance(result),
        *added_value(result),
        f"Its choice of features has {_stability(result)}.",
        *_confirmed(result),
        *result.checks,
    ]


def caveats(result: StoredResult) -> Iterator[str]:
    summary, metric = result.summary, metric_name(result)
    steady = (summary["inner_score"].notna() & (summary["stability"] >= STEADY)).any()
    is_linear = all(
        parts.classifier_name in LINEAR
        for parts in result.method_parts.values()
        if parts.base != "all_features"
    )
    if steady and is_linear and result.verdict is Verdict.NO_SIGNAL:
        yield (
            "A search keeps finding the same features. They may predict only together, which a "
            "linear classifier cannot see and --classifier quadratic or svm can."
        )
    if result.best is None:
        return
    if result.has_signature:
        yield from _fewer_features(result)
    yield from _alternative(result)
    yield from _how_it_was_tested(result)
    if result.pooled:
        yield (
            f"Comparing patients of different sites too, the {metric} is {result.pooled}. That "
            "figure is mixed up with the differences between the sites."
        )
    if result.new_site and not math.isnan(result.new_site.value):
        lower = result.new_site.value < result.performance.low
        warning = ", so do not expect the first figure at a new site" if lower else ""
        yield f"On sites left out in turn, the {metric} is {result.new_site}{warning}."
        if not math.isnan(offset := typical_offset(result)):
            yield (
                "That figure overlooks each site's own level: at a site left out, the mean "
                f"prediction was typically {offset:{form_for(offset)}} too high or too low."
            )


def baseline(result: StoredResult) -> str:
    """What a study without a signal has failed to beat."""
    is_echo = result.adjusted_for and result.performance.low > result.outcome_type.chance
    what = "the adjusting variables alone would" if is_echo else "chance"
    return f"{what} within a site" if result.pooled else what


def typical_offset(result: StoredResult) -> float:
    offsets = [abs(site.offset) for site in result.sites if not math.isnan(site.offset)]
    return sum(offsets) / len(offsets) if offsets else math.nan


def _how_it_was_tested(result: StoredResult) -> Iterator[str]:
    if result.tested_rows and result.tested_rows < result.n_samples:
        yield (
            f"Models were tested only on the {result.tested_rows:,} rows that have every adjusting "
            "variable, since the others' features cannot be adjusted."
        )
    if result.shuffles > result.configuration.get("permutations", 0):
        yield (
            "With so few patients to go by, luck is large, so the figure was also corrected by "
            f"{result.shuffles} studies of shuffled outcomes."
        )


def signature_heading(result: StoredResult) -> str:
    return "The signature" if result.has_signature else "What the top method chose"


def expected_performance(result: StoredResult) -> str:
    choices = [f"among {result.contenders} methods"] if result.contenders > 1 else []
    if len(result.sizes) > 1:
        choices.append("the number of features")
    corrected = f", corrected for choosing {' and '.join(choices)}" if choices else ""
    tested = "" if result.permutation_p is None else f"; permutation p = {result.permutation_p:.3g}"
    who = "new patients, each compared within their site," if result.pooled else "new patients"
    return (
        f"The {metric_name(result)} to expect on {who} is {result.performance}{corrected}{tested}."
    )


def added_value(result: StoredResult) -> Iterator[str]:
    if not (result.added_value and result.clinical_only):
        return
    if math.isnan(result.added_value.value):
        yield (
            f"Only {result.complete_rows:,} of {result.n_samples:,} rows have every clinical "
            "value, and too few trials can test the features on those. Fill the gaps, or leave "
            "out the variable that has most."
        )
        return
    gaps = result.complete_rows and result.complete_rows < result.n_samples
    among = f" in the {result.complete_rows:,} rows with no gap in them" if gaps else ""
    is_below_chance = result.format > 2 and result.clinical_only.value < result.outcome_type.chance
    yield (
        f"The features {'add' if result.has_signature else 'do not clearly add'} to the clinical "
        f"variables, whose {metric_name(result)} alone is {result.clinical_only.value:z.3f}: the "
        f"difference{' from chance' if is_below_chance else ''}{among} is "
        f"{signed(result.added_value)}."
    )
    if result.verdict is Verdict.NO_SIGNAL and result.added_value.low > 0:
        yield "That difference proves nothing, since the model itself does not clearly beat chance."
    if result.verdict is Verdict.ADDS_NOTHING and result.added_value.low > 0:
        yield "The clinical or adjusting variables may explain that, as by acting together."
    if result.has_signature and result.added_value.low <= 0:
        yield "That they add is shown by a confirmed feature. How much is uncertain."


def _stability(result: StoredResult) -> str:
    if math.isnan(result.stability.value):
        return "no stability to measure, since it keeps every feature"
    shuffled = result.shuffled_stability
    beside = "" if math.isnan(shuffled) else f", against {shuffled:.2f} with shuffled labels"
    return f"a stability of {result.stability.value:.2f}{beside}"


def _confirmed(result: StoredResult) -> Iterator[str]:
    if result.format < 2:
        return
    count, others = len(result.confirmed), len(result.features) - len(result.confirmed)
    rate = f"with a {ERROR_RATE:.0%} chance of any false confirmation"
    if not count:
        together = ": the evidence is for them as a set" if others > 1 else ""
        yield f"No single feature is confirmed, {rate}{together}."
    elif not others:
        yield f"{'It is' if count == 1 else 'All are'} confirmed as related to the outcome, {rate}."
    else:
        yield (
            f"{count} of the features {'is' if count == 1 else 'are'} confirmed as related to the "
            f"outcome, {rate}; {others:,} {'is' if others == 1 else 'are'} not confirmed."
        )


def _fewer_features(result: StoredResult) -> Iterator[str]:
    """The smallest size that is close to the chosen one, and cannot be told from it."""
    if len(result.sizes) < 2:
        return
    close = 2 * AS_GOOD * (1 - result.outcome_type.chance)
    least = next(s for s in result.sizes if s.difference.high >= 0 and s.difference.value > -close)
    chosen = next(size for size in result.sizes if size.chosen)
    larger = result.sizes[-1] if least is chosen else chosen
    if least is not larger and larger.difference.value < close:
        few = "One feature does" if least.n_features == 1 else f"{least.n_features:.3g} features do"
        keep = "" if least.chosen else f" -k {least.n_features:.0f} gives that signature."
        yield (
            f"{few} about as well as {larger.n_features:.3g} ({least.performance.value:.3f} "
            f"against {larger.performance.value:.3f}, before correction).{keep}"
        )


def _alternative(result: StoredResult) -> Iterator[str]:
    if not result.comparisons:
        return
    rival = max(result.comparisons, key=lambda comparison: comparison.lead.value)
    lead, row = rival.lead, result.row(rival.method)
    advice = ""
    if lead.low > 0 and rival.method == "all_features":
        advice = " That is what keeping few features costs here."
    elif lead.low > 0:
        advice = " If you take it instead, confirm it on other patients."
    yield (
        f"The most accurate alternative is {rival.method}, with "
        f"{counted(row['n_features'], 'feature')}: "
        f"its {metric_name(result)} differs by {signed(lead)}.{advice}"
    )
