"""raysel.compare, raysel.search and raysel.load."""

import logging
from pathlib import Path
from typing import Any

from raysel.api.engine import Listener, Session
from raysel.api.layout import stored_studies
from raysel.api.plans import plans_for, study_name
from raysel.api.results import Result, Results, names_files
from raysel.data.load import datasets_from_memory, load_datasets
from raysel.errors import InputError
from raysel.study.settings import Settings, search_settings, validated
from raysel.study.stored import read_result


class Logged(Listener):
    def warn(self, message: str) -> None:
        logging.getLogger("raysel").warning(message)


def compare(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    sites: Any = None,
    event: Any = None,
    **settings: Any,
) -> Any:
    """Compare methods on the same trials, and return a Result (Results, for over two classes).

    `X` is a DataFrame, an array or one or more files. `y`, `groups`, `sites` and `event` hold a
    value for each row, or name a column. Every flag of `raysel compare` is a keyword: `methods`,
    `n_features`, `trials`, `seed`, `backend` and so on. Nothing is written unless `out`,
    `tracking=True` or `tracking_uri` asks for it.
    """
    given = {"target": y, "group": groups, "site": sites, "event": event}
    settings |= {key: given.pop(key) for key in list(given) if isinstance(given[key], str | int)}
    settings.setdefault("tracking", bool(settings.get("tracking_uri")))
    from_files = names_files(X)
    checked = validated(Settings, settings | ({"tables": X} if from_files else {}))
    if from_files and any(value is not None for value in given.values()):
        raise InputError("With files, y, groups, sites and event must name columns.")
    with Session(checked, Logged()) as session:
        datasets = (
            load_datasets(checked)
            if from_files
            else datasets_from_memory(
                X,
                given.get("target"),
                given.get("group"),
                checked,
                given.get("site"),
                given.get("event"),
            )
        )
        folder = Path(checked.out) if checked.out else None
        results = session.run(study_name(checked), plans_for(checked, datasets), folder)
    return results if len(results) > 1 else next(iter(results.values()))


def search(X: Any, y: Any = None, method: Any = "frequency_iteration", **settings: Any) -> Any:
    """As `compare`, for one search that is repeated whole in every trial, beside LASSO."""
    return compare(X, y, **search_settings(method, settings))


def load(folder: str | Path) -> Any:
    """The Result in a run folder, or the Results of a folder with several studies."""
    folder = Path(folder)
    if studies := stored_studies(folder):
        return Results(
            {name: Result.of(read_result(folder / own)) for name, own in studies.items()}
        )
    return Result.of(read_result(folder))
