"""Run an installed command until its standard input closes, so that it cannot outlive a parent that was killed."""

import os
import signal
import sys
import threading
import time
from importlib.metadata import entry_points

GRACE = 15  # Seconds that a command has to stop by itself.


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    del sys.argv[0]
    entry_points(group="console_scripts")[sys.argv[0]].load()()
    os._exit(0)  # A SuperNode that has lost its link returns, but leaves a thread serving.
