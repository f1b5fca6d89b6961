"""report.html: one file that needs no network and runs no script."""

import math
from base64 import b64encode
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from raysel.report.answer import answer, caveats, metric_name
from raysel.report.methods_text import methods_text
from raysel.study.result import Result


def write_report(result: Result, folder: Path) -> None:
    from raysel.report.figures import save_figures

    paragraph, references = methods_text(result)
    _render(
        "study.html",
        folder,
        title=result.name,
        r=result,
        metric=result.metric,
        metric_name=metric_name(result),
        details={k: v for k, v in result.outcome_type.detail_names.items() if k in result.summary},
        answer=answer(result),
        caveats=list(caveats(result)),
        figures={
            name: b64encode(svg).decode() for name, svg in save_figures(result, folder).items()
        },
        methods=result.summary.to_dict("records"),
        best=result.row() if result.best else None,
        set_aside=Counter(result.set_aside.values()),
        paragraph=paragraph,
        references=references,
    )


def write_overview(name: str, studies: pd.DataFrame, methods: pd.DataFrame, folder: Path) -> None:
    metric = next(name for name in ("auc", "c_index", "r2") if name in studies)
    rows = {"studies": studies.to_dict("records"), "methods": methods.to_dict("records")}
    _render(
        "overview.html", folder, title=name, metric=metric, metric_name=metric, details={}, **rows
    )


def _render(template: str, folder: Path, **values: Any) -> None:
    page = _templates().get_template(template).render(**values)
    (folder / "report.html").write_text(page, encoding="utf-8")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("raysel.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["n"] = number
    environment.filters["p"] = lambda p: "<0.001" if p < 0.001 else number(p)
    return environment


def number(value: float, form: str = ".3f") -> str:
    return "\N{EN DASH}" if math.isnan(value) else format(value, form)
