"""How kernels are compiled: without the GIL, and cached on disk."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from fmlada.home import PACKAGE

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """For the innermost steps, where a call would cost as much as the work."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def merged(function: Function) -> Function:
    """For the outer steps: each layer of calls makes numba compile everything below it once more."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def _drop_stale_caches() -> None:
    # Numba notices an edit to a kernel's own file, but not to the file of a kernel that it calls.
    folders = [PACKAGE / "maths", PACKAGE / "solvers"]
    edited = max(source.stat().st_mtime for folder in folders for source in folder.glob("*.py"))
    for folder in folders:
        for index in folder.glob("__pycache__/*.nbi"):
            if index.stat().st_mtime < edited:
                index.unlink(missing_ok=True)


_drop_stale_caches()
