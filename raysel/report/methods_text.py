"""A methods paragraph, written from what ran."""

import re

from raysel.models.catalogue import SUMMARIES
from raysel.report.answer import metric_name
from raysel.selectors import METHODS, method_class
from raysel.study.result import Result
from raysel.study.rules import LEAD, RULES
from raysel.study.syntax import named

SOURCES = {
    "gu": "Gu et al. (2022), Front Aging Neurosci, doi:10.3389/fnagi.2022.924113",
    "zeng": "Zeng et al. (2024), Comput Mater Contin, doi:10.32604/cmc.2024.047989",
    "hu": "Hu et al. (2024), Mathematics 12(5):684, doi:10.3390/math12050684",
    "nogueira": "Nogueira, Sechidis and Brown (2018), On the stability of feature selection "
    "algorithms, JMLR 18",
    "nadeau": "Nadeau and Bengio (2003), Inference for the generalization error, Mach Learn 52",
    "tsamardinos": "Tsamardinos, Greasidou and Borboudakis (2018), Bootstrapping the out-of-sample "
    "predictions for efficient and accurate cross-validation, Mach Learn 107",
    "newcombe": "Newcombe (2006), Confidence intervals for an effect size measure based on the "
    "Mann-Whitney statistic, part 2, Stat Med 25",
    "sechidis": "Sechidis et al. (2019), On the stability of feature selection in the presence of "
    "feature correlations, ECML PKDD",
}
PAPERS = {"frequency_iteration": "zeng", "apriori": "hu"}


def methods_text(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that it numbers."""
    cited: dict[str, int] = {}

    def cite(source: str) -> str:
        return f"[{cited.setdefault(source, len(cited) + 1)}]"

    settings, summary = result.configuration, result.summary
    counts = " and ".join(f"{count:,} of class {name}" for name, count in result.classes.items())
    drawn = (
        f"split the patients {settings['train_size']:.0%} to {1 - settings['train_size']:.0%}"
        if settings["resampling"] == "split"
        else "drew patients with replacement and tested on those not drawn"
    )
    aliases = dict(map(named, settings["methods"] + settings["references"]))
    spelled = {name: aliases.get(name.partition("@")[0], name) for name in summary["method"]}
    pairs = summary["label"] != ""
    listed = [
        f"{name} {cite(PAPERS[word])}" if (word := _stages(name)[-1]) in PAPERS else name
        for name in map(spelled.__getitem__, summary["method"][~pairs])
    ]
    if pairs.any():
        kind = "of a supervised and an unsupervised selector"
        listed.insert(0, f"{pairs.sum()} pair{'s' * int(pairs.sum() > 1)} {kind} {cite('gu')}")
    classifier = SUMMARIES.get(settings["classifier"].partition("(")[0], "as named")
    sentences = [
        f"We analysed {result.n_samples:,} rows from {result.n_patients:,} patients "
        f"({result.target}: {counts}; positive class {result.positive}), with "
        f"{result.n_features:,} candidate features and {result.missing_values:,} missing values.",
        *result.notes,
        f"Each of {settings['trials']:,} trials {drawn}, stratified by outcome, with all rows of a "
        f"patient on one side (seed {settings['seed']}).",
        "Median imputation, removal of constant features, standardisation, selection and the "
        f"classifier, {classifier} ({settings['classifier']}), were fitted on training rows only.",
        f"The methods were {', '.join(listed)}, asked for "
        f"{' or '.join(map(str, settings['n_features']))} features unless named otherwise.",
        RULES[settings["rule"]].description(metric_name(result), LEAD in spelled.values()),
        f"Stability is that of {cite('nogueira')}. A try over {settings['time_limit']:g} s, or "
        "doing worse than chance, excluded a method "
        f"({(summary['status'] == 'excluded').sum()} were excluded and "
        f"{(summary['status'] == 'failed').sum()} failed).",
        f"Intervals and tests for single methods allow for overlapping trials {cite('nadeau')}, "
        "and features with an absolute Spearman correlation of 0.9 or more count as near-copies "
        f"{cite('sechidis')}.",
    ]
    if result.contenders > 1:
        sentences.append(
            f"The reported AUC is the winner's, less the optimism of "
            f"choosing it as estimated by the bootstrap {cite('tsamardinos')}."
        )
    sentences.append(
        "The reported AUC has a score interval for the number of patients "
        f"{cite('newcombe')}, widened by the spread between trials."
    )
    if result.permutation_p is not None:
        sentences.append(
            f"The whole study was repeated on {settings['permutations']:,} permutations of the "
            f"labels between patients (p = {result.permutation_p:.3g})."
        )
    if result.best:
        stages = _stages(spelled[result.best])
        about = "; then ".join(
            method_class(s).summary if s in METHODS else "a selector of our own" for s in stages
        )
        sentences.append(
            f"The top method, {result.best} ({about}), was refitted on all rows, and its "
            "probabilities were calibrated on its held-out predictions by Platt's method."
        )
    if result.sites:
        sentences.append(
            f"It was also tested on each of {len(result.sites)} sites, left out in turn."
        )
    software = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    return " ".join([*sentences, f"Software: {software}."]), [SOURCES[key] for key in cited]


def _stages(name: str) -> list[str]:
    """A chain's stages, without their options and size."""
    while name != (bare := re.sub(r"\([^()]*\)|@\d+| #\d+", "", name)):
        name = bare
    return [stage.strip() for stage in name.split("+")]
