"""Start commands, and be sure that they stop."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fmlada.federation.flower import watchdog

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as taken:
        return taken.getsockname()[1]


def ask_to_stop(process: subprocess.Popen[str]) -> None:
    assert process.stdin
    process.stdin.close()


@contextmanager
def running(*command: str, output: IO[Any] | int, **environment: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", watchdog.__name__, *command],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT,
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,  # Ctrl-C reaches only the parent, which stops its children in order.
    ) as process:
        try:
            yield process
        finally:
            ask_to_stop(process)
            process.wait()
