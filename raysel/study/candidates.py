"""From the settings' methods, sizes and classifier to what a study runs."""

import inspect
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from raysel.errors import InputError, suggestion
from raysel.scoring.classifiers import CLASSIFIERS, Training
from raysel.scoring.predictors import Predictor
from raysel.selectors import GROUPS, METHODS, method_class
from raysel.selectors.foreign import Foreign
from raysel.selectors.method import Method
from raysel.study.syntax import Chain, Term, built, named, parse
from raysel.study.work import Candidate, Stage

if TYPE_CHECKING:
    from raysel.study.settings import Design

SIZE_OPTIONS = ("n_features", "k", "n_features_to_select", "max_features")


@dataclass(frozen=True)
class Wish:
    """A method as the user gave it, before sizes are settled."""

    text: str
    chain: Chain


def candidates_for(design: "Design", d: int) -> tuple[Candidate, ...]:
    found: dict[str, Candidate] = {}
    for eligible, methods in ((True, design.methods), (False, design.references)):
        for wish in wishes(methods):
            own = _own_size(wish.chain.terms[-1], d)
            if own and wish.chain.size:
                raise InputError(f"{wish.text} sets its own size, so it cannot take an @.")
            own = own or wish.chain.size
            for k in [own] if own else design.n_features:
                if k >= d and (wish.chain.size or not own):
                    if not eligible:
                        continue
                    raise InputError(
                        f"Cannot choose {k} of {d} features: k must be smaller. Set it with -k."
                    )
                sized = wish.chain.size or (len(design.n_features) > 1 and not own)
                name = f"{wish.text}@{k}" if sized else wish.text
                stages = tuple(_stages(wish.chain.terms, k, design, d))
                earlier = found.setdefault(name, Candidate(name, stages, eligible))
                if [stage.key for stage in earlier.stages] != [stage.key for stage in stages]:
                    raise InputError(f"Two different methods are named {name!r}.")
    return _without_blind_winners(list(found.values()))


def _without_blind_winners(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    """A method that never sees the labels is stable for free, and would win with a useless AUC."""
    if not any(candidate.eligible and candidate.supervised for candidate in candidates):
        return tuple(candidates)
    return tuple(c._replace(eligible=c.eligible and c.supervised) for c in candidates)


def wishes(methods: Collection[Any]) -> Iterator[Wish]:
    seen: list[str] = []
    for method in methods:
        if isinstance(method, str):
            name, text = named(method)
            chains = parse(text)
            if name and len(chains) > 1:
                raise InputError(f"The name {name!r} can stand for one method only.")
            yield from (Wish(name or "+".join(t.text for t in c.terms), c) for c in chains)
            continue
        term = _term_of(method)
        seen.append(term.text)
        text = term.text + f" #{seen.count(term.text)}" * (seen.count(term.text) > 1)
        yield Wish(text, Chain((term,)))


def judge_for(text: str) -> Callable[[Training], Predictor]:
    chains = parse(text)
    name, options, whole = chains[0].terms[0]
    if name not in CLASSIFIERS or len(chains) > 1 or len(chains[0].terms) > 1:
        raise InputError(f"Unknown classifier {text!r}. Choose one of {', '.join(CLASSIFIERS)}.")
    _check_options(name, options, list(inspect.signature(CLASSIFIERS[name]).parameters)[1:])
    judge = partial(CLASSIFIERS[name], **options)
    rows = np.arange(20)
    try:
        if not all(value > 0 for value in options.values() if isinstance(value, int | float)):
            raise ValueError("its numbers must be above 0")
        judge(Training(np.cos(rows)[:, None], rows % 2, rows, 0))  # compiles it here, too
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use the classifier {whole}: {error}") from None
    return judge


def _keep(design: "Design", k: int, d: int) -> int:
    """How many features a filter passes on to a last stage that chooses `k`."""
    if k >= d:  # the last stage takes any number
        k = design.keep or max(design.n_features)
    if design.keep and design.keep < k:
        raise InputError(f"keep is {design.keep}, which is fewer than the {k} features to choose.")
    return design.keep or max(k, min(5 * k, -(-d // 2)))


def _term_of(selector: Any) -> Term:
    if isinstance(selector, Method):
        name: str = getattr(selector, "name", "")
        if name in METHODS and type(selector).__name__ == METHODS[name][0]:
            values, defaults = selector.values(), method_class(name)().values()
            changed = [
                f"{key}={value!r}" for key, value in values.items() if value != defaults[key]
            ]
            return Term(name, values, f"{name}({', '.join(changed)})" if changed else name)
    text = re.sub(r"<function (\S+) at 0x\w+>", r"\1", " ".join(repr(selector).split()))
    return Term("", {"selector": selector}, re.sub(r" at 0x\w+", "", text))


def _own_size(term: Term, d: int) -> int | None:
    """The size that a term brings with it. A foreign selector's own rule counts as 'any'."""
    if term.name == "all_features":
        return d
    if term.name in METHODS:
        return term.options.get("n_features")
    return None if _takes_size(term) else d


def _takes_size(term: Term) -> str | None:
    """The option by which an import path can be given the study's k."""
    if "." not in term.name or term.options.keys() & SIZE_OPTIONS:
        return None
    known = built(term).get_params(deep=False)
    return next((option for option in SIZE_OPTIONS if option in known), None)


def _stages(terms: tuple[Term, ...], k: int, design: "Design", d: int) -> Iterator[Stage]:
    for position, term in enumerate(terms, start=1):
        method = _method(term, k if position == len(terms) else _keep(design, k, d))
        method.check()
        values = method.values() | ({"n_features": None} if method.nested else {})
        own = id(term.options) if isinstance(method, Foreign) else ""
        yield Stage(method, f"{type(method).__name__} {values} {own}")


def _method(term: Term, size: int) -> Method:
    if term.name in METHODS:
        cls = method_class(term.name)
        _check_options(term.name, term.options, cls().values())
        return cls(**{"n_features": size} | term.options)
    if term.name and "." not in term.name:
        hint = suggestion(term.name.lower(), [*METHODS, *GROUPS])
        raise InputError(f"Unknown method {term.name!r}.{hint} `raysel methods` lists them.")
    option = _takes_size(term)
    selector = built(term) if term.name else term.options["selector"]
    if isinstance(selector, type) or not all(
        hasattr(selector, a) for a in ("get_support", "get_params")
    ):
        raise InputError(
            f"{term.text} is not a scikit-learn selector object. To chain methods, write a+b."
        )
    return Foreign(2**62, selector.set_params(**{option: size}) if option else selector)


def _check_options(name: str, options: Collection[str], known: Collection[str]) -> None:
    for option in options:
        if option not in known:
            hint = suggestion(option, known) or f" It has: {', '.join(known) or 'none'}."
            raise InputError(f"{name} has no option {option!r}.{hint}")
