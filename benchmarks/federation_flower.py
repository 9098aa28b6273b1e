"""Rounds, bytes and wall time of a default study over real Flower processes on loopback."""

import argparse
import resource
import time
from pathlib import Path

from fmlada.federation.coordinator import coordinate
from fmlada.federation.flower.demo import on_loopback
from fmlada.federation.plan import Plan
from fmlada.federation.reading import split_sites
from fmlada.home import HOME
from fmlada.intake import build, propose_roles, read_files

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", nargs="?", help="a table with the columns task and label; default: the heart sample")
table = parser.parse_args().table

path, task, outcome = (table, "task", "label") if table else (HOME / "sample_data/heart.csv", "Hospital", "Diagnosis")
tables = read_files([str(path)])
intake = build(tables, propose_roles(tables, outcome=outcome, task=task, subject=None))
plan, rows, start = Plan.of_intake(intake), split_sites(tables, intake.roles), time.perf_counter()
with on_loopback(rows, plan, ["--no-subject"], 1800, lambda _: None) as flower:
    record = coordinate(flower, list(rows), plan).record
    print(f"The coordinator had its model after {time.perf_counter() - start:.0f} s.", flush=True)
cpu = sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
most = max(map(sum, zip(*(each.bytes_sent for each in record.rounds), strict=True)))
print(
    f"{Path(path).name}: {len(rows)} sites, {len(record.rounds)} rounds, at most {most:,} bytes from a site, "
    f"{time.perf_counter() - start:.0f} s in all, {cpu:.0f} s of processor time."
)
