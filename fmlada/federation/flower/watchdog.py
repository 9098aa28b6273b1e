"""Run an installed command until its standard input closes, so that it cannot outlive a parent that was killed."""

import os
import signal
import sys
import threading
import time
from importlib.metadata import entry_points

GRACE = 15  # Seconds that a command has to stop by itself.


def _stop_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE)
    os._exit(1)


if __name__ == "__main__":
    import numpy  # noqa: F401 (see below)

    del sys.argv[0]
    command = entry_points(group="console_scripts")[sys.argv[0]].load()
    # On Windows, loading NumPy hangs while a thread is reading piped input. So it is loaded first. For other
    # libraries, the thread gets a handle of its own, and standard input becomes the null device.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_stop_with_parent, args=[pipe], daemon=True).start()
    command()
    os._exit(0)  # A SuperNode that has lost its link returns, but leaves a thread serving.
