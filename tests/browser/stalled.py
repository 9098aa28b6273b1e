"""The dashboard, with a solver that never finishes compiling and long work that ends only when it is cancelled.

While such work runs, there is a file of its name in the current folder.
"""

import threading
import time
from pathlib import Path

from fmlada.cli import main
from fmlada.ui import alignment_rotation, following, jobs, pieces, warm_up


def endless(name):
    def work(_study, _settings, tick):
        Path(name).touch()
        try:
            while True:
                tick()
                time.sleep(0.02)
        finally:
            Path(name).unlink()

    return work


warm_up._first_fits = threading.Event().wait
pieces.nested, alignment_rotation.score_by_strength = endless("comparison"), endless("rotation")
following.TOO_SLOW, following._REST = 0, 1e12
jobs.GRACE = 1
main()
