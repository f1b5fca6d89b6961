"""From the settings' methods, sizes and classifier to what a study runs."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from raysel.errors import InputError, suggestion
from raysel.models.catalogue import AUTOMATIC
from raysel.outcomes.base import Outcome
from raysel.selectors import GROUPS, METHODS, PAPER_LABELS, describe, method_class
from raysel.selectors.foreign import Foreign, is_selector
from raysel.selectors.method import AUTO_SIZES, DEFAULT_SIZE, Method
from raysel.study.planning.learners import Judge, judges_for
from raysel.study.planning.problem import Candidate, ChainStage, MethodParts
from raysel.study.planning.settings import DEFAULT_METHODS, Design
from raysel.study.planning.syntax import (
    PLAIN,
    Chain,
    Term,
    built,
    check_options,
    named,
    numbered,
    parse,
    printed,
)

FEWER_SIZES = (2, 5, 10)  # for a classifier that must be fitted anew to each
DEFAULT_REFERENCES = ("lasso_cv", "all_features")
CLINICAL_ONLY = "clinical only"
SIZE_OPTIONS = ("n_features", "k", "n_features_to_select", "max_features")
ANY_SIZE = 2**62


@dataclass(frozen=True)
class NamedChain:
    """A method as the user gave it, before sizes are settled."""

    text: str
    chain: Chain


def candidates_for(
    design: Design, d: int, outcome: Outcome, clinical: bool
) -> tuple[Candidate, ...]:
    judges, found = judges_for(design.classifier, outcome), dict[str, Candidate]()
    for eligible, methods in ((True, design.methods), (False, design.references)):
        for given in named_chains(methods):
            for candidate in _judged(given, design, d, eligible, judges):
                if _is_supported(candidate, given.chain, outcome):
                    earlier = found.setdefault(candidate.name, candidate)
                    if _description(earlier) != _description(candidate):
                        raise InputError(f"Two different methods are named {candidate.name!r}.")
    if not any(candidate.eligible for candidate in found.values()):
        raise InputError(f"None of these methods supports {outcome.wording}.")
    if design.methods == DEFAULT_METHODS:
        for given in named_chains(DEFAULT_REFERENCES):
            # A user's classifier may take minutes on all features, and is no fixed yardstick.
            judge = Judge(AUTOMATIC, AUTOMATIC) if given.text == "all_features" else judges[0]
            found.setdefault(given.text, next(_sized(given, design, d, False, judge)))
    for judge in judges if clinical else ():
        name = f"{CLINICAL_ONLY} / {judge.text}" if len(judges) > 1 else CLINICAL_ONLY
        parts = MethodParts(CLINICAL_ONLY, (), judge.text, judge.name)
        found[name] = Candidate(name, name, parts, (), (None,), judge.after([]), eligible=False)
    return _without_blind_winners(list(found.values()))


def _judged(
    given: NamedChain, design: Design, d: int, eligible: bool, judges: list[Judge]
) -> Iterator[Candidate]:
    """Each of several classifiers makes a candidate of its own, so its choice is corrected for."""
    for judge in judges:
        for candidate in _sized(given, design, d, eligible, judge):
            mark = f" / {judge.text}" if len(judges) > 1 else ""
            name, family = candidate.name + mark, candidate.family + mark
            parts = replace(candidate.parts, pair=PAPER_LABELS.get(family, ""))
            yield candidate._replace(name=name, family=family, parts=parts)


def named_chains(methods: Collection[Any]) -> Iterator[NamedChain]:
    seen: list[str] = []
    for method in methods:
        if isinstance(method, str):
            name, text = named(method)
            chains = parse(text)
            if name and len(chains) > 1:
                raise InputError(f"The name {name!r} can stand for one method only.")
            yield from (NamedChain(name or "+".join(t.text for t in c.terms), c) for c in chains)
            continue
        term = _term_of(method)
        yield NamedChain(numbered(term.text, seen), Chain((term,)))


def _sized(
    given: NamedChain, design: Design, d: int, eligible: bool, judge: Judge
) -> Iterator[Candidate]:
    """One candidate for each size that was asked for, or one that tries several."""
    *filters, last = given.chain.terms

    def candidate(name: str, sizes: list[int], keep: int) -> Candidate:
        earlier = tuple(_stage(term, keep) for term in filters)
        choices = tuple(_stage(last, size) for size in sizes)
        learner = judge.after([stage.method for stage in (*earlier, choices[0])])
        parts = MethodParts(
            base=given.text,
            stages=tuple(map(_stage_name, given.chain.terms)),
            classifier=judge.text,
            classifier_name=judge.name,
            size=sizes[0] if len(sizes) == 1 and sizes[0] != ANY_SIZE else None,
            has_own_size=bool(given.chain.size or fixed_size),
        )
        return Candidate(name, given.text, parts, earlier, choices, learner, eligible)

    fixed_size = _own_size(last)
    if fixed_size and given.chain.size:
        raise InputError(f"{given.text} sets its own size, so it cannot take an @.")
    usual = max(design.sizes, default=min(DEFAULT_SIZE, -(-d // 2)))
    if fixed_size:
        keep = _keep(design, fixed_size if fixed_size < d else usual, d, filters)
        yield candidate(given.text, [fixed_size], keep)
    elif given.chain.size or design.sizes:
        for k in [given.chain.size] if given.chain.size else design.sizes:
            if k < d or k == d == 1:
                marked = given.chain.size or len(design.sizes) > 1
                name = f"{given.text}@{k}" if marked else given.text
                yield candidate(name, [k], _keep(design, k, d, filters))
            elif eligible:
                raise InputError(
                    f"Cannot choose {k} of {d} features: k must be smaller. Set it with -k."
                )
    else:
        keep = design.keep or _keep(design, usual, d, filters)
        most = min(keep, d) if filters else d
        method = _stage(last, 1).method
        sizes: tuple[int, ...] = AUTO_SIZES if judge.after([method]).quick else FEWER_SIZES
        if method.sizes_itself:
            sizes = (DEFAULT_SIZE,)
        yield candidate(given.text, sorted({min(size, most) for size in sizes}), keep)


def _stage_name(term: Term) -> str:
    if term.name:
        return term.name
    selector = term.options["selector"]
    return selector.__name__ if isinstance(selector, type) else type(selector).__name__


def _is_supported(candidate: Candidate, chain: Chain, outcome: Outcome) -> bool:
    """A member of a group that cannot is left out, and one that was named is refused."""
    for term, stage in zip(chain.terms, candidate.stages, strict=False):
        if not stage.method.supports(outcome.kind):
            if chain.grouped:
                return False
            raise InputError(
                f"{term.text} does not support {outcome.wording}. "
                "`raysel methods` lists each method's outcomes."
            )
    return True


def _description(candidate: Candidate) -> list[str]:
    return [f"{type(stage.method)} {stage.method.values()}" for stage in candidate.stages]


def _without_blind_winners(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    """A method that never sees the labels is stable for free, and would win with a useless AUC."""
    if not any(candidate.eligible and candidate.supervised for candidate in candidates):
        return tuple(candidates)
    return tuple(c._replace(eligible=c.eligible and c.supervised) for c in candidates)


def _keep(design: Design, k: int, d: int, filters: Collection[Term]) -> int:
    """How many features a filter passes on to a last stage that chooses `k`."""
    if filters and design.keep and design.keep < k:
        raise InputError(f"keep is {design.keep}, which is fewer than the {k} features to choose.")
    return design.keep or max(k, min(5 * k, -(-d // 2)))


def _term_of(selector: Any) -> Term:
    if built_in := describe(selector):
        name, changed = built_in
        options = ", ".join(f"{key}={value!r}" for key, value in changed.items())
        return Term(name, changed, f"{name}({options})" if changed else name)
    return Term("", {"selector": selector}, printed(selector))


def _own_size(term: Term) -> int | None:
    """The size that a term brings with it."""
    if term.name in METHODS:
        if term.options.get("n_features") is not None:
            return _stage(term, 1).method.size
        return ANY_SIZE if term.name in DEFAULT_REFERENCES else None
    selector = _users_own(term)
    if isinstance(selector, Method):
        return selector.n_features
    return None if _size_option(term, selector) else ANY_SIZE


def _users_own(term: Term) -> Any:
    if term.name and "." not in term.name:
        hint = suggestion(term.name.lower(), [*METHODS, *GROUPS])
        raise InputError(f"Unknown method {term.name!r}.{hint} `raysel methods` lists them.")
    selector = built(term) if term.name else term.options["selector"]
    if isinstance(selector, type) and issubclass(selector, Method):
        return selector()
    if not (isinstance(selector, Method) or is_selector(selector)):
        raise InputError(f"{term.text} is not a scikit-learn selector object, pipeline or Method.")
    return selector


def _size_option(term: Term, selector: Any) -> str | None:
    """The option by which an import path can be given the study's k."""
    if not term.name or term.options.keys() & SIZE_OPTIONS:
        return None
    known = selector.get_params(deep=False)
    return next((option for option in SIZE_OPTIONS if option in known), None)


def _stage(term: Term, size: int) -> ChainStage:
    method = _method(term, size)
    method.check()
    values = method.values() | ({"n_features": None} if method.nested else {})
    plain = all(isinstance(value, PLAIN) for value in values.values())
    if term.name in METHODS and plain:
        return ChainStage(method, f"{type(method).__name__} {values}")
    # Nothing short of running two objects shows that they choose alike.
    return ChainStage(method, uuid4().hex)


def _method(term: Term, size: int) -> Method:
    if term.name in METHODS:
        cls = method_class(term.name)
        check_options(term.name, term.options, cls().values())
        fixed_size = term.options.get("n_features")
        return cls(**term.options | {"n_features": size if fixed_size is None else fixed_size})
    selector = _users_own(term)
    if isinstance(selector, Method):
        sized = copy(selector)
        sized.n_features = selector.n_features or size
        return sized
    option = _size_option(term, selector)
    return Foreign(ANY_SIZE, selector.set_params(**{option: size}) if option else selector)
