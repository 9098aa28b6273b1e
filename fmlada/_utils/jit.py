"""How kernels are compiled: without the GIL, and cached on disk."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from fmlada.home import PACKAGE

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}

_LINKED = ("datafits", "penalties", "solvers")  # The folders whose kernels call kernels of other files.
_SOURCES = [path.read_bytes() for folder in _LINKED for path in sorted((PACKAGE / folder).rglob("*.py"))]
_STAMP = f"kernels-{sha256(b''.join(source for source in _SOURCES if b'_utils.jit' in source)).hexdigest()[:16]}"


@cache
def _drop_if_stale(folder: Path) -> None:
    """Numba notices a change to a kernel's own file, but not to the file of a kernel that it calls."""
    if not (folder / _STAMP).exists():
        for old in [*folder.glob("kernels-*"), *folder.glob("*.nb[ic]")]:
            old.unlink(missing_ok=True)
        (folder / _STAMP).touch()


def _kernel(function: Function, **options: Any) -> Function:
    kernel = numba.njit(**_OPTIONS, **options)(function)
    if kernel is not function:  # As it is under NUMBA_DISABLE_JIT.
        # Beside the source, or in the user's cache folder if the package is read-only.
        _drop_if_stale(Path(kernel.stats.cache_path))
    return cast(Function, kernel)


def compiled(function: Function) -> Function:
    return _kernel(function)


def inlined(function: Function) -> Function:
    """For the innermost steps, where a call would cost as much as the work."""
    return _kernel(function, forceinline=True)


def merged(function: Function) -> Function:
    """For the outer steps: each layer of calls makes numba compile everything below it once more."""
    return _kernel(function, inline="always")
