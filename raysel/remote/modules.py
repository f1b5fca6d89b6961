"""The user's own modules that a job names, and those beside them that they import."""

import sys
from importlib import import_module
from pathlib import Path

from raysel.errors import InputError
from raysel.study.planning.jobs import Job


def own_modules(job: Job, home: Path) -> dict[str, Path]:
    """Their files, by their places below `home`. Installed packages are the cluster's to have."""
    home = home.resolve()
    sys.path.append(str(home))
    for package in job.packages:
        try:
            import_module(package)
        except ImportError as error:
            raise InputError(f"Cannot import {package}: {error}. Is it installed here?") from None
    files: list[Path] = []
    for name, module in list(sys.modules.items()) if job.packages else ():
        if "." in name or name in ("raysel", "__main__"):
            continue
        if Path(getattr(module, "__file__", None) or "").resolve() == home / f"{name}.py":
            files.append(home / f"{name}.py")
        elif str(home / name) in getattr(module, "__path__", ()):
            files += (home / name).rglob("*.py")
    return {file.relative_to(home).as_posix(): file for file in files}
