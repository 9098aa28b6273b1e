"""Results remembered per study, so that they go when the study goes and never reach a visitor who lacks it."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, ref

from fmlada.data.study import Study

Function = TypeVar("Function", bound=Callable[..., Any])


def per_study(most: int) -> Callable[[Function], Function]:
    """Remember the last `most` results for each study. The function takes the study, then hashable values."""

    def decorate(function: Function) -> Function:
        caches: WeakKeyDictionary[Study, Callable[..., Any]] = WeakKeyDictionary()
        lock = threading.Lock()

        @wraps(function)
        def remembered(study: Study, *arguments: Any) -> Any:
            with lock:
                if study not in caches:
                    weak = ref(study)
                    caches[study] = lru_cache(most)(lambda *rest: function(weak(), *rest))
            return caches[study](*arguments)

        return cast(Function, remembered)

    return decorate
