"""Rounds and bytes of the federation protocol, in one process. Over Flower they are the same; only the time differs.

Without a file it runs the four heart hospitals. The gap is the objective's, relative to `descent` on the same rows.
"""

import argparse

from fmlada.data.samples import load_sample
from fmlada.data.study import Study
from fmlada.federation.coordinator import coordinate
from fmlada.federation.record import Record
from fmlada.federation.simulation import after_rules, data_of_sites, in_process, plan_of
from fmlada.federation.site import Site
from fmlada.fitting import Settings, fit, prepare
from fmlada.intake import load
from fmlada.model_selection.grid import Grid

CLOSE = 1e-4


def run(study: Study, grid: Grid, opt_in: bool = False) -> Record:
    sites = {name: Site(site_data, opt_in) for name, (site_data, _) in data_of_sites(study).items()}
    return coordinate(in_process(sites), study.tasks, plan_of(study), grid).record


def row(name: str, record: Record, to_gap: object = "", gap: str = "") -> str:
    sent = sum(sum(each.bytes_sent) for each in record.rounds) / len(record.sites) / 1000
    return f"| {name} | {to_gap} | {len(record.rounds)} | {gap} | {sent:,.0f} | {record.mean} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a table with a site column and an outcome")
    file = parser.parse_args().file
    study = load([file]).study if file else load_sample("heart")
    pooled = prepare(after_rules(study), "scale")
    print("| fit | rounds to a gap of 1e-4 | rounds in all | last gap | kB sent by a site | held-out score |")
    print("|---|--:|--:|--:|--:|---|")
    for p in (1.0, 0.5):
        for ratio in (0.5, 0.1, 0.01):
            record, best = run(study, Grid().fixing(p, ratio, 0.0)), fit(pooled, Settings(p, ratio)).objective[-1]
            gaps = {number: each.objective / best - 1 for number, each in enumerate(record.rounds, 1) if each.objective}
            last_far = max(number for number, gap in gaps.items() if gap > CLOSE)
            reached = last_far + 1 if last_far < max(gaps) else "never"
            print(row(f"p {p:g}, lam-ratio {ratio}", record, reached, f"{gaps[max(gaps)]:.0e}"))
    print(row("tuned", run(study, Grid())))
    print(row("tuned, with the opt-in", run(study, Grid(), True)))
