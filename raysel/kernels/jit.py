"""How kernels are compiled: once a machine, for one signature, when their module is imported."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

INT, REAL, FLAG = numba.int64, numba.float64, numba.boolean
# Sums may be reordered, which lets them use SIMD. NaN and infinity keep their meaning.
OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}


def array(dtype: str, dimensions: int, writable: bool = False) -> Any:
    """A read-only type accepts writable arrays too, so one compilation serves both."""
    return numba.types.Array(getattr(numba, dtype), dimensions, "C", readonly=not writable)


VECTOR, MATRIX = array("float64", 1), array("float64", 2)
SINGLE_MATRIX = array("float32", 2)
INTS, INT_MATRIX = array("int64", 1), array("int64", 2)
OUT_VECTOR, OUT_MATRIX = array("float64", 1, True), array("float64", 2, True)
OUT_INTS, OUT_INT_MATRIX = array("int64", 1, True), array("int64", 2, True)


def kernel[Function: Callable[..., Any]](*argument_types: Any) -> Callable[[Function], Function]:
    def compiled(function: Function) -> Function:
        dispatcher = numba.njit(function, **OPTIONS)
        with suppress(RuntimeError):  # no folder is writable, so each process compiles
            dispatcher.enable_caching()
        try:
            with _before_compiling(dispatcher, _raise_not_cached):
                dispatcher.compile(argument_types)
        except _NotCachedError:
            with _turn_to_compile(dispatcher), _before_compiling(dispatcher, _announce):
                dispatcher.compile(argument_types)
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return compiled


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that only kernels call."""
    wrapperless = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, **OPTIONS, **wrapperless))


class _NotCachedError(Exception):
    pass


def _raise_not_cached() -> None:
    raise _NotCachedError


def _before_compiling(dispatcher: Any, action: Callable[[], None]) -> AbstractContextManager[Any]:
    """Only numba knows whether its cache is fresh. It sends this event when it is not."""

    class CompileListener(event.Listener):  # type: ignore[misc]
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"] is dispatcher:
                action()

        def on_end(self, _: Any) -> None: ...

    return cast(
        AbstractContextManager[Any], event.install_listener("numba:compile", CompileListener())
    )


def _turn_to_compile(dispatcher: Any) -> AbstractContextManager[Any]:
    """Workers that start together on a cold cache wait for the first, and load what it made."""
    from filelock import FileLock

    folder = dispatcher.stats.cache_path
    return FileLock(Path(folder) / "compile.lock") if folder else nullcontext()


@cache
def _announce() -> None:
    logging.getLogger("raysel").warning("Compiling raysel's fast loops, once for this machine ...")
