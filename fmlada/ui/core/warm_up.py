"""Load the solver while the browser is still starting. The very first time, that means compiling it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from threadpoolctl import threadpool_limits

from fmlada.data.simulations import simulate
from fmlada.fitting import Settings
from fmlada.ui.core import results
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.progress import Result
from fmlada.ui.core.uncompiled import Uncompiled

NOTICE = "Compiling the solver, which only the very first start does"
_LOADING = 1.2  # Seconds. What takes longer than this is being compiled.

_settled = threading.Lock()  # Held until it is known whether the solver must be compiled.
_stand_in: Uncompiled | None = None


def _first_fits() -> None:
    study = simulate()
    results.traced_fit(study, Settings())
    results.cross_validated(study, Settings())


def _warm_up() -> None:
    global _stand_in
    fits = threading.Thread(target=_first_fits, daemon=True)
    try:
        fits.start()
        fits.join(_LOADING)
        _stand_in = Uncompiled() if fits.is_alive() else None
    finally:
        _settled.release()
    fits.join()
    if stand_in := _stand_in:
        _stand_in = None
        stand_in.close()


def start() -> None:
    threadpool_limits(1)  # The matrices are small, and visitors have a thread each: more would only contend.
    _settled.acquire()
    threading.Thread(target=_warm_up, daemon=True).start()


def compiling() -> bool:
    return _stand_in is not None


def _call(function: Callable[[Choices], Result], choices: Choices) -> Result:
    with _settled:
        stand_in = _stand_in
    if stand_in and not choices.upload:
        with suppress(EOFError):  # The compiled solver was ready first.
            return stand_in.call(function, choices)
    return function(choices)


def even_while_compiling(function: Callable[[Choices], Result]) -> Callable[[Choices], Result]:
    """The same function, which until the solver is compiled runs as plain Python in another process."""
    return partial(_call, function)
