"""Simulated sites, and the commands as processes."""

import shlex
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from fmlada.federation.flower.processes import free_port

SITES = ("North", "South")
COLUMNS = "--label outcome --positive ill"
SETTINGS = "--p 1 --lam-ratio 0.3 --sharing 0"


def write_rows():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(400, 3)).round(3), columns=["a", "b", "c"])
    rows["outcome"] = np.where(rows.a - 0.7 * rows.b + rng.normal(size=400) > 0, "ill", "well")
    rows["site"] = np.repeat(SITES, 200)
    rows.to_csv("all.csv", index=False)
    for name, own in rows.groupby("site"):
        own.drop(columns="site").to_csv(f"{name}.csv", index=False)


def preparing():
    return f"federate prepare North.csv {COLUMNS} --site North --site South --address 127.0.0.1:{free_port()}"


class Command:
    def __init__(self, words, log):
        self.log = log
        with log.open("w") as output:
            command = [sys.executable, "-m", "fmlada", "federate", *shlex.split(words)]
            self.process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, start_new_session=True)

    @property
    def said(self):
        return self.log.read_text(encoding="utf-8")

    def until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert self.process.poll() is None or condition(), self.said
            assert time.monotonic() < deadline, self.said
            time.sleep(0.05)

    def until_it_says(self, text):
        self.until(lambda: text in self.said)

    def status(self):
        return self.process.wait(180)

    def family(self):
        return [self.process, *self.process.children(recursive=True)]


@contextmanager
def commands():
    started = []

    def start(words):
        started.append(Command(words, Path(f"command-{len(started)}.txt").resolve()))
        return started[-1]

    try:
        yield start
    finally:
        for command in started:
            if command.process.poll() is None:
                command.process.kill()
            command.process.wait()


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living
