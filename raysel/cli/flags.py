"""Flags made from the settings' own definitions."""

import argparse
from collections.abc import Collection
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

FILE_LISTS = {"retest", "each"}


def add_settings(
    parser: argparse.ArgumentParser, model: type[BaseModel], skip: Collection[str] = ()
) -> None:
    """A flag for each described field. Only flags that were typed reach the arguments."""
    for name, field in model.model_fields.items():
        if name in skip or not field.description:
            continue
        options: dict[str, Any] = {"default": argparse.SUPPRESS, "help": _help(field)}
        flags = ["-k"] * (name == "n_features") + ["--" + name.replace("_", "-")]
        if name == "tables":
            flags, options = [name], options | {"nargs": "*", "metavar": "TABLE"}
        elif field.annotation is bool:
            options["action"] = argparse.BooleanOptionalAction
        elif get_origin(field.annotation) is Literal:
            options["choices"] = get_args(field.annotation)
        elif name in FILE_LISTS:
            options |= {"action": "extend", "nargs": "+", "metavar": "FILE"}
        elif get_origin(field.annotation) is tuple:
            options["action"] = "append"
        parser.add_argument(*flags, **options)


def typed_settings(arguments: argparse.Namespace, model: type[BaseModel]) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(arguments).items()
        if name in model.model_fields and value != []
    }


def _help(field: FieldInfo) -> str:
    default = field.default
    shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
    silent = shown in (None, "") or isinstance(default, bool)
    return f"{field.description}" + ("" if silent else f" (default: {shown})")
