"""The text that names methods: `a,b+c(option=1)@5`. It is parsed as Python, and never run."""

import ast
import pkgutil
import re
from collections.abc import Collection
from itertools import product
from typing import Any, NamedTuple

from raysel.errors import InputError, suggestion
from raysel.selectors import GROUPS
from raysel.selectors.method import Method

PLAIN = (str, float, int, tuple, type(None))  # options that their text says all about


class Term(NamedTuple):
    name: str  # a method's or classifier's name, or an import path
    options: dict[str, Any]
    text: str


class Chain(NamedTuple):
    terms: tuple[Term, ...]
    size: int | None = None
    grouped: bool = False  # it came from a group, and was not named itself


def parse(text: str) -> list[Chain]:
    try:
        return _chains(ast.parse(_dotted(text), mode="eval").body)
    except InputError:
        raise
    except SyntaxError, ValueError, RecursionError:
        raise InputError(
            f"Cannot read {text!r}. Write it like lasso,t_score+pearson,apriori(beam=10)@5."
        ) from None


def named(text: str) -> tuple[str, str]:
    """The name and the rest of `name = method`. The name is empty if there is none."""
    match = re.fullmatch(r"\s*(\w[\w -]*?)\s*=(.*)", text, re.DOTALL)
    return (match[1], match[2].strip()) if match else ("", text)


def packages_in(text: str) -> set[str]:
    """What the text's import paths start with. Nothing is imported."""
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", _dotted(text))
    return set(re.findall(r"(?<![\w.])([^\W\d]\w*)\.[^\W\d]", unquoted))


def imported(path: str) -> Any:
    try:
        return pkgutil.resolve_name(path)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path}: {error}. Is it installed here?") from None


def built(term: Term) -> Any:
    """The scikit-learn object or method that an import path and its options stand for."""
    cls = imported(term.name)
    is_estimator = hasattr(cls, "fit") and hasattr(cls, "get_params")
    if not (isinstance(cls, type) and (is_estimator or issubclass(cls, Method))):
        raise InputError(f"{term.name} is not a scikit-learn estimator class.")
    try:
        return cls(**term.options)
    except TypeError as error:
        raise InputError(f"Cannot build {term.text}: {error}") from None


def printed(value: Any) -> str:
    """An object's name in a table: on one line, and the same in every process."""
    if isinstance(value, Method) and not hasattr(value, "get_params"):
        changed = {k: v for k, v in value.values().items() if v != getattr(type(value), k, None)}
        text = f"{type(value).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"
    else:
        text = " ".join(repr(value).split())
    return re.sub(r" at 0x\w+", "", re.sub(r"<function (\S+) at 0x\w+>", r"\1", text))


def numbered(text: str, seen: list[str]) -> str:
    """Objects that print alike are told apart by a number. `seen` gains this one."""
    seen.append(text)
    return f"{text} #{seen.count(text)}" if seen.count(text) > 1 else text


def check_options(name: str, options: Collection[str], known: Collection[str]) -> None:
    for option in options:
        if option not in known:
            hint = suggestion(option, known) or f" It has: {', '.join(known) or 'none'}."
            raise InputError(f"{name} has no option {option!r}.{hint}")


def _dotted(text: str) -> str:
    """`module:Class` as `module.Class`."""
    return re.sub(r"([A-Za-z_][\w.]*):(?=[A-Za-z_])", r"\1.", text.strip())


def _chains(node: ast.expr) -> list[Chain]:
    match node:
        case ast.Tuple(items):
            return [chain for item in items for chain in _chains(item)]
        case ast.BinOp(left, ast.Add(), right):
            pairs = list(product(_chains(left), _chains(right)))
            if any(first.size for first, _ in pairs):
                raise InputError("@ goes at the end of a chain. --keep sizes the stages before it.")
            return [Chain(a.terms + b.terms, b.size, a.grouped or b.grouped) for a, b in pairs]
        case ast.BinOp(left, ast.MatMult(), ast.Constant(int(size))) if size > 0:
            return [chain._replace(size=size) for chain in _chains(left)]
        case ast.Name(name) if name in GROUPS:
            return [chain._replace(grouped=True) for chain in parse(",".join(GROUPS[name]))]
    return [Chain((_term(node),))]


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Name() | ast.Attribute():
            return Term(ast.unparse(node), {}, ast.unparse(node))
        case ast.Call(ast.Name() | ast.Attribute() as name, [], keywords):
            options = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
            return Term(ast.unparse(name), options, ast.unparse(node))
    raise SyntaxError


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Name(word):  # a shell strips the quotes from metric='accuracy'
            return {"true": True, "false": False, "none": None}.get(word, word)
        case ast.Attribute():
            return imported(ast.unparse(node))
        case ast.Call():
            return built(_term(node))
        case ast.List(items):
            return tuple(_value(item) for item in items)
    return ast.literal_eval(node)
