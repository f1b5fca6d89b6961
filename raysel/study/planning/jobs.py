"""Job files: shared settings, and the studies that vary them."""

import glob
import os
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from raysel.data.reading import FILE_SETTINGS, Files, listed
from raysel.errors import InputError
from raysel.study.planning.execution import Execution
from raysel.study.planning.settings import Settings, validated
from raysel.study.planning.syntax import packages_in

MOST_NAMED_FILES = 7  # the smallest study has eight patients


class JobFile(Settings):
    each: Files = Field((), description="run the job once for each of these tables or patterns")
    studies: tuple[dict[str, Any], ...] = ()


@dataclass(frozen=True)
class Job:
    name: str
    execution: Settings  # only its Execution settings count
    studies: tuple[Settings, ...]

    def named(self, study: Settings) -> Settings:
        """A job file's folder is another on a cluster, so it names no study."""
        return study if self.name == study_name(study) else study.model_copy(update={"out": None})

    @property
    def packages(self) -> list[str]:
        """Those that the methods and classifiers name by import path."""
        texts = (
            t
            for settings in self.studies
            for t in (*settings.methods, *settings.references, *settings.classifier)
        )
        return sorted({package for text in texts for package in packages_in(str(text))})


def load_job(path: Path, overrides: Mapping[str, Any] | None = None) -> Job:
    """Read a job file. Its paths are relative to the file; `overrides` win over all of it."""
    overrides = dict(overrides or {})
    try:
        values = _located(tomllib.loads(path.read_text(encoding="utf-8-sig")), path.parent)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the job file {path}: {error}") from None
    if overrides.keys() & {"tables", "each"}:
        overrides = {"tables": (), "each": ()} | overrides
    try:
        file = validated(JobFile, values | overrides)
        studies = _studies(file, overrides, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Job(file.name or path.stem, file, studies)


def is_local_path(source: str) -> bool:
    return "://" not in source and not source.startswith("example:")


def public_names(sources: Sequence[str]) -> list[str]:
    """Files as a run may name them: paths can hold keys, and many files are one a patient."""
    if len(sources) > MOST_NAMED_FILES:
        return [f"{len(sources)} files"]
    return [os.path.basename(source.partition("?")[0]) for source in sources]


def stem(source: str) -> str:
    """A table's name, without its folder and its endings."""
    located = source.partition("?")[0] if "://" in source else source
    path = Path(located.removeprefix("example:"))
    return (path.with_suffix("") if path.suffix in {".gz", ".bz2", ".xz", ".zip"} else path).stem


def _located(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    def locate(source: Any) -> Any:
        if isinstance(source, list):
            return [locate(item) for item in source]
        local = isinstance(source, str) and is_local_path(source)
        return str(folder.absolute() / Path(source).expanduser()) if local else source

    paths = {*FILE_SETTINGS, "each", "out"}
    if str(values.get("tracking_uri")).endswith(".db"):
        paths.add("tracking_uri")
    return {key: locate(value) if key in paths else value for key, value in values.items()}


def _studies(file: JobFile, overrides: Mapping[str, Any], folder: Path) -> tuple[Settings, ...]:
    unshared = {"each", "studies", "name"}
    shared = {key: getattr(file, key) for key in file.model_fields_set - unshared}
    forced = {key: value for key, value in overrides.items() if key not in unshared}
    studies = []
    tables = [match for pattern in file.each for match in _matches(pattern, folder.absolute())]
    stems = Counter(map(stem, tables))
    for table in tables or [""]:
        for number, variant in enumerate(file.studies or [{}], start=1):
            if misplaced := variant.keys() & Execution.model_fields:
                raise InputError(f"{min(misplaced)!r} is for the whole job: move it to the top.")
            values = shared | _located(variant, folder) | forced
            name = [str(variant.get("name", f"study {number}"))] if file.studies else []
            if table:
                values["tables"] = [table, *listed(values.get("tables", ()))]
                name.insert(0, stem(table))
                if stems[stem(table)] > 1:
                    name.insert(0, Path(table).parent.name)
            studies.append(validated(Settings, values | {"name": " ".join(name) or file.name}))
    return tuple(studies)


def _matches(pattern: str, folder: Path) -> list[str]:
    if not is_local_path(pattern) or Path(pattern).exists():
        return [pattern]
    if matches := sorted(glob.glob(pattern.replace(str(folder), glob.escape(str(folder)), 1))):
        return matches
    raise InputError(f"No file matches {pattern}.")


def study_name(settings: Settings) -> str:
    """The name that was given; or else that of the output folder, or of the first table."""
    folder = os.path.basename(os.path.abspath(settings.out)) if settings.out else ""
    named = 0 < len(settings.tables) <= MOST_NAMED_FILES  # more may be one a patient
    return settings.name or folder or (stem(settings.tables[0]) if named else "study")
