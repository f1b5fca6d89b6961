"""raysel.compare, raysel.search and raysel.load."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack, cast

from numpy.typing import ArrayLike

from raysel.api.engine import Session
from raysel.api.keywords import File, Files, Keywords, MethodLike, SearchKeywords
from raysel.api.results import Result, Results, names_files
from raysel.data.dataset import Dataset
from raysel.data.load import remarks_on
from raysel.data.several import InMemory
from raysel.errors import InputError
from raysel.jobs.listener import Listener
from raysel.jobs.run import JobOutcome
from raysel.storage.folder import RESULT
from raysel.storage.layout import failed_studies, stored_studies
from raysel.storage.stored import read_result
from raysel.study.planning.jobs import Job, study_name
from raysel.study.planning.settings import Settings, search_settings, validated

PerRow = ArrayLike | str | None  # a value for each row, or a column's name


class Logged(Listener):
    def warn(self, message: str) -> None:
        logging.getLogger("raysel").warning(message)

    def remark(self, line: str) -> None:
        self.warn(line)

    def read(self, dataset: Dataset) -> None:
        for line in remarks_on([dataset]):
            self.warn(line)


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
        The outcome, or its column: classes, a measurement or, with `event`, a time. A DataFrame,
        ``"a,b"`` or ``"drug_*"`` gives a study for each of several outcomes.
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
        The answer and the frozen model. Several outcomes, or three or more classes without
        ``outcome="multiclass"``, give `Results` instead: each study's `Result` by its name.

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
    memory = None
    if not from_files:
        y, groups, sites, event = map(given.get, ("target", "group", "site", "event"))
        memory = InMemory(X, y, groups, sites, event, guess)
    with Session(checked, Logged()) as session:
        _, outcome = session.run(Job(study_name(checked), checked, (checked,)), memory)
    if not isinstance(outcome, JobOutcome):
        return outcome

    here = Path.cwd()

    def opened(name: str) -> Result:
        if name in outcome.results:
            return Result.of(outcome.results[name])
        return Result.of(read_result(here / outcome.folders[name], trust=name in outcome.computed))

    names = [digest.name for digest in outcome.digests]
    return _as_usual(Results(names, opened, outcome.failed, outcome.digests))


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
    if not (studies := stored_studies(path)):
        return Result.of(read_result(path, trust))
    path, failed = path.absolute(), failed_studies(path)
    names = [name for name in studies if name not in failed]
    if unfinished := [name for name in names if not (path / studies[name] / RESULT).exists()]:
        raise InputError(
            f"{path} has no result for {unfinished[0]!r}. Run the same command again to finish it, "
            "or open one study's own folder."
        )
    return _as_usual(
        Results(names, lambda name: Result.of(read_result(path / studies[name], trust)), failed)
    )


def _as_usual(results: Results) -> Result:
    """Typed as the usual case, so that users need not narrow a union before every attribute."""
    return cast(Result, results)
