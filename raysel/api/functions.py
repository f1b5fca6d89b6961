"""raysel.compare, raysel.search and raysel.load."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack, cast

from numpy.typing import ArrayLike

from raysel.api.engine import Listener, Session
from raysel.api.keywords import File, Files, Keywords, MethodLike, SearchKeywords
from raysel.api.layout import stored_studies
from raysel.api.plans import plans_for, study_name
from raysel.api.results import Result, Results, names_files
from raysel.data.load import datasets_from_memory, load_datasets, log_reading
from raysel.errors import InputError
from raysel.storage.stored import read_result
from raysel.study.planning.settings import Settings, search_settings, validated

PerRow = ArrayLike | str | None  # a value for each row, or a column's name


class Logged(Listener):
    def warn(self, message: str) -> None:
        logging.getLogger("raysel").warning(message)


def compare(
    X: ArrayLike | Files,
    y: PerRow = None,
    *,
    groups: PerRow = None,
    sites: PerRow = None,
    event: PerRow = None,
    **settings: Unpack[Keywords],
) -> Result:
    """Find a signature: compare selection methods on the same trials, and freeze the winner.

    Parameters
    ----------
    X : DataFrame, array, or one or more files
        A row for each patient, or several.
    y : array or str
        The outcome, or its column: classes, a measurement or, with `event`, a time.
    groups : array or str, optional
        Rows with one value are one patient's, and are never split up.
    sites : array or str, optional
        Each row's hospital or scanner. Patients are then compared within a site.
    event : array or str, optional
        For survival: whether the time is that of an event.
    **settings
        Every flag of `raysel compare`, such as `methods`, `n_features`, `clinical`, `trials` and
        `backend`. Nothing is written unless `out`, `tracking=True` or `tracking_uri` asks for it.

    Returns
    -------
    Result
        The answer and the frozen model. Three or more classes, without ``outcome="multiclass"``,
        give `Results` instead: a mapping from each pair of classes to its `Result`.

    Raises
    ------
    InputError
        If the data or the settings are wrong. It is a `ValueError`.

    References
    ----------
    Gu et al. (2022), Front Aging Neurosci, doi:10.3389/fnagi.2022.924113.

    Examples
    --------
    >>> result = raysel.compare("example:breast_cancer", trials=20)
    >>> result.signal
    True
    """
    return compared(X, {"target": y, "group": groups, "site": sites, "event": event}, settings)


def compared(
    X: Any, given: dict[str, Any], settings: Mapping[str, Any], guess: bool = True
) -> Result:
    """`given` holds the outcome, groups, sites and events, each as values or as a column's name."""
    values = dict(settings)
    values |= {key: given.pop(key) for key in list(given) if isinstance(given[key], str | int)}
    values.setdefault("tracking", bool(values.get("tracking_uri")))
    from_files = names_files(X)
    checked = validated(Settings, values | ({"tables": X} if from_files else {}))
    if from_files and any(value is not None for value in given.values()):
        raise InputError("With files, y, groups, sites and event must name columns.")
    with Session(checked, Logged()) as session:
        if from_files:
            datasets = load_datasets(checked)
            log_reading(datasets)
        else:
            y, groups, sites, event = map(given.get, ("target", "group", "site", "event"))
            datasets = datasets_from_memory(X, y, groups, checked, sites, event, guess)
        folder = Path(checked.out) if checked.out else None
        results = session.run(study_name(checked), plans_for(checked, datasets), folder)
    return _one_or_several(results)


def search(
    X: ArrayLike | Files,
    y: PerRow = None,
    method: MethodLike = "frequency_iteration",
    *,
    groups: PerRow = None,
    sites: PerRow = None,
    event: PerRow = None,
    **settings: Unpack[SearchKeywords],
) -> Result:
    """Search for a very small signature, with the whole search repeated in every trial.

    Parameters
    ----------
    X, y, groups, sites, event, **settings
        As for `compare`. LASSO with 5 and 10 features runs beside the search.
    method : str or selector, default "frequency_iteration"
        Or "apriori", or a chain such as "t_score+apriori".

    Returns
    -------
    Result
        As from `compare`, with the search's steps in `path`.

    References
    ----------
    Zeng et al. (2024), Comput Mater Contin, doi:10.32604/cmc.2024.047989.

    Hu et al. (2024), Mathematics 12(5):684, doi:10.3390/math12050684.
    """
    chosen = search_settings(method, settings)
    return compare(X, y, groups=groups, sites=sites, event=event, **chosen)


def load(folder: File, *, trust: bool = False) -> Result:
    """Open a run folder.

    Parameters
    ----------
    folder : str or path
        What `out` named. One with several studies gives `Results`.
    trust : bool, default False
        Let a model that holds a user's own classifier predict. That runs the code in its pickle,
        so say so only for a folder that you would run a script from. No other model needs it.

    Returns
    -------
    Result
    """
    path = Path(folder)
    studies = {name: path / subfolder for name, subfolder in stored_studies(path).items()}
    folders = studies or {"": path}
    results = {
        name: Result.of(read_result(study_folder, trust)) for name, study_folder in folders.items()
    }
    return _one_or_several(Results(results))


def _one_or_several(results: Results) -> Result:
    """Typed as the usual case, so that users need not narrow a union before every attribute."""
    return cast(Result, results) if len(results) > 1 else next(iter(results.values()))
