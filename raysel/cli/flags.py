"""Flags made from the settings' own definitions."""

import argparse
from collections.abc import Collection
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from raysel.outcome_kinds import KINDS

FILE_LISTS = {"retest", "each"}


def add_settings(
    parser: argparse.ArgumentParser, model: type[BaseModel], skip: Collection[str] = ()
) -> None:
    """A flag for each described field. Only flags that were typed reach the arguments."""
    for name, field in model.model_fields.items():
        if name in skip or not field.description:
            continue
        options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": _help(field)}
        flags = ["--" + name.replace("_", "-")]
        if name == "n_features":
            flags.insert(0, "-k")
        kind = _without_none(field.annotation)
        if name == "tables":
            flags, options = [name], options | {"nargs": "*", "metavar": "TABLE"}
        elif name == "outcome":
            options["choices"] = list(KINDS)
        elif kind is bool:
            options["action"] = argparse.BooleanOptionalAction
        elif get_origin(kind) is Literal:
            options["choices"] = get_args(kind)
        elif name in FILE_LISTS:
            options |= {"action": "extend", "nargs": "+", "metavar": "FILE"}
        elif get_origin(kind) is tuple:
            options["action"] = "append"
        parser.add_argument(*flags, **options)


def typed_settings(arguments: argparse.Namespace, model: type[BaseModel]) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(arguments).items()
        if name in model.model_fields and value != []
    }


def _without_none(annotation: Any) -> Any:
    """bool for `bool | None`: a setting that is inferred unless it is typed."""
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    others = [kind for kind in get_args(annotation) if kind is not NoneType]
    return others[0] if len(others) == 1 else annotation


def _help(field: FieldInfo) -> str:
    default = field.default
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    silent = shown in (None, "") or isinstance(default, bool)
    return f"{field.description}" + ("" if silent else f" (default: {shown})")
