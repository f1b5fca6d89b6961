"""A paper's methods section, written from what ran."""

from collections.abc import Iterator
from functools import cached_property

from raysel.metrics.stability import NEAR_COPY
from raysel.models.catalogue import AUTOMATIC, SUMMARIES
from raysel.models.predictors import GaussianSum, Polynomial
from raysel.report.answer import baseline
from raysel.report.methods_covariates import confounders, covariate_gaps
from raysel.report.presentation import presentation_of
from raysel.report.sources import SOURCES
from raysel.report.wording import counted, listed, metric_name, p_equals
from raysel.selectors import METHODS, method_class
from raysel.study.closing.confirmation import ERROR_RATE
from raysel.study.result.stored import StoredResult
from raysel.study.result.verdict import Verdict
from raysel.study.trials.rules import LEAD, RULES

CLIPPED = "features clipped at their training 2.5th and 97.5th percentiles"


class MethodsText:
    """Each passage is a few sentences, which the checklists quote too."""

    def __init__(self, result: StoredResult) -> None:
        self.result, self.settings = result, result.configuration
        self.references: list[str] = []
        self.presentation, self.methods = presentation_of(result), result.method_parts

    @cached_property
    def passages(self) -> dict[str, str]:
        """In the order of the text, which numbers the references."""
        sentences = {
            "data": self._data(),
            "trials": self._trials(),
            "preparation": self._preparation(),
            "confounders": confounders(self.result, self._cite),
            "selection": self._selection(),
            "model": self._model(),
            "rule": self._rule(),
            "measures": self._measures(),
            "uncertainty": self._uncertainty(),
            "final": self._final(),
            "software": self._software(),
        }
        return {name: " ".join(filter(None, passage)) for name, passage in sentences.items()}

    @property
    def paragraphs(self) -> list[str]:
        layout = (
            ("data", "trials", "preparation", "confounders"),
            ("selection", "model", "rule"),
            ("measures", "uncertainty"),
            ("final", "software"),
        )
        return [" ".join(filter(None, map(self.passages.get, names))) for names in layout]

    def _cite(self, source: str) -> str:
        source = SOURCES.get(source, source)
        if source not in self.references:
            self.references.append(source)
        return f"[{self.references.index(source) + 1}]"

    def _data(self) -> Iterator[str]:
        result = self.result
        who = counted(result.n_patients, "patient")
        if result.n_samples > result.n_patients:
            who = f"{result.n_samples:,} observations of {who}"
        if result.sites:
            who += f" from {len(result.sites)} sites"
        yield f"We analysed {who}, with {counted(result.n_features, 'candidate feature')}."
        yield f"The outcome was {self.presentation.outcome_in_words()}."
        if result.retest:
            dropped = result.retest.dropped
            yield (
                f"Beforehand, {counted(dropped, 'feature')} had been removed for an intraclass "
                f"correlation, ICC(2,1), under {self.settings['min_icc']:g} between repeat "
                f"readings {self._cite('shrout')}."
            )

    def _trials(self) -> Iterator[str]:
        settings, trials = self.settings, self.settings["trials"]
        share, folds = settings["train_size"], settings.get("folds")
        scheme = {
            "split": f"{trials:,} random splits into {share:.0%} training and {1 - share:.0%} test "
            "patients",
            "bootstrap": f"{trials:,} bootstrap samples, each tested on the patients not drawn",
            "kfold": f"{trials:,} folds of repeated {folds}-fold cross-validation",
            "site": f"{trials:,} folds, each of which left one site out",
        }[settings["resampling"]]
        strata = [self.presentation.stratified_by, "site" if self.result.sites else ""]
        strata = list(filter(None, strata))
        if isinstance(given := settings.get("cv"), int):
            scheme = f"{trials:,} folds of repeated {given}-fold cross-validation"
        if isinstance(given, str):
            scheme = f"{trials:,} splits given by {given.split()[0]}"
        elif strata and settings["resampling"] != "site":
            scheme += f", stratified by {listed(strata)}"
        yield f"The whole procedure was validated in {scheme} (seed {settings['seed']})."
        if self.result.n_samples > self.result.n_patients:
            yield "A patient's observations were never divided between training and test."

    def _preparation(self) -> Iterator[str]:
        gaps = self.result.missing_values
        filling = f"missing values ({gaps:,} in all) were replaced by the median, " if gaps else ""
        yield "" if gaps else "No feature had a missing value."
        yield (
            f"Using the training patients alone, {filling}constant features were removed and the "
            "others were standardised."
        )
        yield from covariate_gaps(self.result)

    def _selection(self) -> Iterator[str]:
        methods, summary = self.methods, self.result.summary
        selecting = [name for name in summary["method"] if methods[name].stages]
        for_reference = set(summary["method"][summary["status"] == "reference"])
        pairs = sorted((methods[name].pair, name) for name in selecting if methods[name].pair)
        unpaired = [name for name in selecting if not methods[name].pair]
        singles = self._titles([name for name in unpaired if name not in for_reference])
        count = len({label for label, _ in pairs})
        if count > 1:
            singles.append(f"{count} pairs of a supervised and an unsupervised filter")
        else:
            singles += self._titles([name for _, name in pairs])
        verb = (
            "We compared feature selection by" if count > 1 or singles[1:] else "Features came from"
        )
        yield f"{verb} {listed(singles)}{' ' + self._cite('gu') if count > 1 else ''}."
        if count > 1:
            chains = [methods[name].stages for _, name in pairs]
            first = listed(list(dict.fromkeys(self._title(chain[0]) for chain in chains)), "or")
            second = listed(list(dict.fromkeys(self._title(chain[-1]) for chain in chains)), "or")
            yield f"In a pair, {first} was followed by {second}."
        if references := self._titles([name for name in unpaired if name in for_reference]):
            yield f"For reference, we also evaluated {listed(references)}."
        yield self._sizes([name for name in selecting if name not in for_reference])

    def _sizes(self, competing: list[str]) -> str:
        asked, tried = self.settings["n_features"], [size.n_features for size in self.result.sizes]
        if "auto" not in asked:
            sized = any(self.methods[name].has_own_size for name in competing)
            exception = ", unless a method had a size of its own" if sized else ""
            limits = listed(list(map(str, asked)), "or")
            return f"Signatures were limited to {limits} features{exception}."
        if not tried[1:]:
            return ""
        return (
            f"Signatures of {min(tried):.0f} to {max(tried):.0f} features were tried, and each "
            "method's size was chosen by its held-out performance, less a penalty for each feature."
        )

    def _titles(self, names: list[str]) -> list[str]:
        chains = (
            " followed by ".join(map(self._title, self.methods[name].stages)) for name in names
        )
        return list(dict.fromkeys(chains))

    def _title(self, stage: str) -> str:
        if stage not in METHODS:
            return stage
        if stage in self.presentation.method_titles:
            return self.presentation.method_titles[stage]
        if stage == "all_features":
            return (
                "kernel ridge regression on all features" if self._is_automatic else "all features"
            )
        method = method_class(stage)
        return f"{method.title} {self._cite(method.citation)}" if method.citation else method.title

    @property
    def _is_automatic(self) -> bool:
        return bool(self.settings["classifier"] == AUTOMATIC)

    def _model(self) -> Iterator[str]:
        given = self.settings["classifier"]
        parts = self.methods[self.result.best or next(iter(self.methods))]
        text, name = parts.classifier, parts.classifier_name
        if text != given:
            yield f"Each method was tried with several models ({given})."
        if text == AUTOMATIC:
            predictor = self.result.model and self.result.model.predictor
            kinds: dict[type, str] = {Polynomial: "quadratic", GaussianSum: "kernel_ridge"}
            text = name = kinds.get(type(predictor), "shrunk")
        linear = self.presentation.linear_model
        described = {
            "shrunk": f"{linear}, on {CLIPPED}",
            "quadratic": f"{linear}, on {CLIPPED} and those of their squares and products that "
            "clearly helped",
            "kernel_ridge": f"ridge regression with a Gaussian kernel, on {CLIPPED}",
            "ridge": linear,
        }.get(name, SUMMARIES.get(name))
        options = f" ({text})" if described and name != text else ""
        yield f"The prediction model was {described or text}{options}."

    def _rule(self) -> Iterator[str]:
        result, statuses = self.result, list(self.result.summary["status"])
        if result.contenders > 1:
            has_lead = any(parts.stages == (LEAD,) for parts in self.methods.values())
            yield RULES[self.settings["rule"]].description(metric_name(result), has_lead)
        if count := statuses.count("excluded"):
            yield f"We excluded {counted(count, 'method')} for time or for doing worse than chance."
        if count := statuses.count("failed"):
            yield f"The computation failed for {counted(count, 'method')}."

    def _measures(self) -> Iterator[str]:
        yield from self.presentation.measures_methods(self._cite)
        yield f"The stability of selection was Nogueira's index {self._cite('nogueira')}."

    def _uncertainty(self) -> Iterator[str]:
        result, metric = self.result, metric_name(self.result)
        if result.contenders > 1 or result.sizes[1:]:
            yield (
                f"The reported {metric} was corrected by the bootstrap for the optimism of "
                f"choosing the method and its size {self._cite('tsamardinos')}."
            )
        yield f"Intervals and tests allowed for the overlap between splits {self._cite('nadeau')}."
        if result.model and result.format > 1:
            yield (
                f"The upper end of the {metric}'s interval was raised by the gain expected from "
                "training on all patients rather than on a split; the estimate and the lower end "
                "were not."
            )
        if result.shuffles:
            p = "" if result.permutation_p is None else f" ({p_equals(result.permutation_p)})"
            yield f"The study was repeated on {result.shuffles:,} permutations of the outcome{p}."
        if result.shuffles > self.settings.get("permutations", 0):
            yield f"As events were few, the {metric} was corrected by the optimism found in these."
        if result.sites:
            yield "The chosen method was also tested on each site after being fitted without it."

    def _final(self) -> Iterator[str]:
        result = self.result
        if result.verdict is Verdict.NO_SIGNAL or not result.best:
            yield (
                f"No method predicted the outcome clearly better than {baseline(result)}, so no "
                "signature is reported."
            )
            return
        [title] = self._titles([result.best])
        features = counted(len(result.features), "feature")
        if not result.has_signature:
            reason = "No features clearly added to the clinical variables"
            if result.verdict is Verdict.UNTESTED:
                reason = "Too few patients had every clinical value to test the features"
            yield f"{reason}, so no signature is reported."
            return
        yield (
            f"The final signature, of {features}, was selected by {title} on all patients, and "
            "the model was refitted to it."
        )
        yield self.presentation.link_methods()
        yield (
            "A feature counted as confirmed if it, or one with an absolute Spearman correlation of "
            f"at least {NEAR_COPY:g} to it, was associated with the outcome at a family-wise error "
            f"rate of {ERROR_RATE:.0%} over all candidates {self._cite('westfall')}."
        )
        if (result.clinical or result.adjusted_for) and result.format > 2:
            yield (
                "For that test, both the feature and the outcome were regressed on smooth "
                f"functions of the covariates' ranks {self._cite('shah')}."
            )
        yield from self.presentation.checks_methods(self._cite)

    def _software(self) -> Iterator[str]:
        versions = dict(self.result.versions)
        raysel_version, others = (
            versions.pop("raysel"),
            [f"{name} {v}" for name, v in versions.items()],
        )
        yield f"Analyses used raysel {raysel_version} ({', '.join(others)})."
