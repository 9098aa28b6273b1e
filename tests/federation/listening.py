"""Run the protocol in one process, and listen in."""

from fmlada.federation.coordinator import coordinate
from fmlada.federation.simulation import data_of_sites, in_process, plan_of
from fmlada.federation.site import Site
from fmlada.model_selection.grid import Grid

ONE_CELL = Grid().fixing(p=1.0, lam_ratio=0.1, sharing=0.0)
FEW_CELLS = Grid(sharings=(0.0, 0.9), ps=(1.0, 0.5), ratios=(0.5, 0.05))


def sites_data(study):
    return {name: site_data for name, (site_data, _) in data_of_sites(study).items()}


def federate(study, grid=ONE_CELL, opt_in=False, held=None, **options):
    """The outcome, and each round's requests and replies."""
    exchange, heard = in_process({name: Site(each, opt_in) for name, each in (held or sites_data(study)).items()}), []

    def listening(requests):
        heard.append((requests, exchange(requests)))
        return heard[-1][1]

    return coordinate(listening, study.tasks, plan_of(study), grid, **options), heard
