"""Results remembered per study, so that they go when the study goes and never reach a visitor who lacks it."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from fmlada.data.study import Study
from fmlada.ui.core.progress import site_data

Function = TypeVar("Function", bound=Callable[..., Any])


class _Slot:
    value: Any

    def __init__(self) -> None:
        self.lock = threading.Lock()


def per_study(most: int) -> Callable[[Function], Function]:
    """Remember the last `most` results for each study. The function takes the study, then hashable values.

    Whoever asks for a result that is being computed waits for it, and takes over if that work is cancelled.
    A result must not refer back to its study, or neither would ever go.
    """

    def decorate(function: Function) -> Function:
        slots: WeakKeyDictionary[Study, Callable[..., _Slot]] = WeakKeyDictionary()
        lock = threading.Lock()

        @wraps(function)
        def remembered(study: Study, *arguments: Any) -> Any:
            with lock:
                if study not in slots:
                    slots[study] = lru_cache(most)(lambda *_: _Slot())
                slot = slots[study](*arguments)
            with site_data(slot.lock):
                if not hasattr(slot, "value"):
                    slot.value = function(study, *arguments)
            return slot.value

        return cast(Function, remembered)

    return decorate
