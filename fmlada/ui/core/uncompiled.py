"""A child process in which the kernels run as plain Python. That is slow, but quick enough for a sample."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fmlada.home import PACKAGE


class Uncompiled:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: Any = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Whatever fails here is done again by the parent, which reports it.
            cwd=PACKAGE.parent,
            env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        )

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises EOFError if the process has ended, as it does when a function raises."""
        try:
            with self._turn:
                pickle.dump((function, arguments), self._process.stdin)
                self._process.stdin.flush()
                return pickle.load(self._process.stdout)
        except (OSError, ValueError, pickle.UnpicklingError) as error:  # The pipe is broken, closed or cut short.
            raise EOFError from error

    def close(self) -> None:
        self._process.kill()
        with self._turn, suppress(OSError), self._process:
            pass


if __name__ == "__main__":
    while True:  # Until the parent goes, and the pipe with it.
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), sys.stdout.buffer)
        sys.stdout.buffer.flush()
