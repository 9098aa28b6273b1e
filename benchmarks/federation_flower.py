"""Rounds, bytes and wall time of a fit over real Flower processes on loopback, beside the same fit in one process."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from fmlada.federation.coordinator import coordinate
from fmlada.federation.flower.demo import on_loopback
from fmlada.federation.messages import Exchange, Message
from fmlada.federation.plan import Plan
from fmlada.federation.reading import read_site, split_sites
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Site
from fmlada.home import HOME
from fmlada.intake import build, propose_roles, read_files
from fmlada.model_selection.grid import Grid

# The grid, and whether the sites opt in.
FITS = {
    "single": (Grid().fixing(p=1, lam_ratio=0.1, sharing=0), False),
    "tuned": (Grid(), False),
    "opt-in": (Grid(), True),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", nargs="?", help="a table with the columns task and label; default: the heart sample")
parser.add_argument("--sites", type=int, help="use only the first so many")
parser.add_argument("--fits", nargs="+", choices=FITS, default=list(FITS))
options = parser.parse_args()

path, task, outcome = (
    (options.table, "task", "label") if options.table else (HOME / "sample_data/heart.csv", "Hospital", "Diagnosis")
)
tables = read_files([str(path)])
intake = build(tables, propose_roles(tables, outcome=outcome, task=task))
plan, rows = Plan.of_intake(intake), dict(list(split_sites(tables, intake.roles).items())[: options.sites])
with TemporaryDirectory() as folder:
    sites_data = {}
    for name, own in rows.items():
        (file := Path(folder, "rows.csv")).write_bytes(own)
        sites_data[name], _ = read_site([str(file)], plan)


def measured(exchange: Exchange, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The weights; and for each round its seconds, and the bytes of the messages down and up, without Flower's own."""
    rounds = []

    def counting(requests: dict[str, Message]) -> dict[str, Message]:
        began = time.perf_counter()
        replies = exchange(requests)
        seconds = time.perf_counter() - began
        rounds.append([seconds, *(sum(len(each.to_bytes()) for each in way.values()) for way in (requests, replies))])
        return replies

    return coordinate(counting, list(rows), plan, grid, "average", lambda _: None).model.G, np.array(rounds)


print(f"{Path(path).name}, {len(rows)} sites. Flower's wall time includes starting and stopping every process.")
print("fit     rounds  MB down   MB up  one process s  Flower s  median round s  largest weight difference")
for label in options.fits:
    grid, opt_in = FITS[label]
    sites = {name: Site(site_data, opt_in=opt_in) for name, site_data in sites_data.items()}
    measured(in_process(sites), grid)  # Loads the kernels.
    start = time.perf_counter()
    expected, _ = measured(in_process(sites), grid)
    middle = time.perf_counter()
    with on_loopback(rows, plan, opt_in, 1800, lambda _: None) as flower:
        G, rounds = measured(flower, grid)
    down, up = rounds[:, 1:].sum(axis=0) / 1e6
    print(
        f"{label:7} {len(rounds):6} {down:8.2f} {up:7.2f} {middle - start:14.2f} {time.perf_counter() - middle:9.1f}"
        f" {np.median(rounds[:, 0]):15.2f} {np.abs(G - expected).max():26.1e}",
        flush=True,
    )
