"""Simulated patients' files, and a study of them in one process."""

import numpy as np
import pandas as pd

from fmlada.federation.coordinator import coordinate
from fmlada.federation.plan import Plan
from fmlada.federation.privacy import seeded_noise
from fmlada.federation.reading import read_site
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Policy, Site
from fmlada.intake import Roles
from fmlada.model_selection.grid import TunedFMLADA

OPEN_PLAN = Plan.of_roles(Roles("dx", "classes", ("age", "crp", "sex", "ward"), positive=("AD", "MCI")))
PLAN = OPEN_PLAN.told(
    [("age", 50, 90), ("crp", 0, 15)],
    [("sex", "F"), ("sex", "M"), ("ward", "west"), ("ward", "east"), ("ward", "north")],
)
ONE_CELL = TunedFMLADA(p=1, lam_ratio=0.05, sharing=0)
DEFAULT = Policy()


def patients(seed, count=300, wards=("east", "west", "north")):
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(70 + seed, 8, count).round(1), rng.choice(wards, count)
    ill = age - 70 + 8 * (ward == "east") + rng.normal(0, 5, count) > 2
    crp = np.where(rng.random(count) < 0.1, np.nan, rng.lognormal(1 + 0.3 * ill, 0.9).round(2))
    dx = np.where(ill, rng.choice(["AD", "MCI"], count), "CN")
    return pd.DataFrame({"age": age, "crp": crp, "sex": rng.choice(["F", "M"], count), "ward": ward, "dx": dx})


def file(table, **options):
    return [("site.csv", table.to_csv(index=False, **options).encode())]


def site_of(table, plan=PLAN, policy=DEFAULT, seed=0, ledger=None, **own):
    files = file(table) if isinstance(table, pd.DataFrame) else table
    return Site(read_site(files, plan, **own)[0], plan, policy, ledger, seeded_noise(seed))


def run(sites, ours=ONE_CELL):
    named = dict(zip("abcdef", sites, strict=False))
    return coordinate(in_process(named), list(named), sites[0].plan, ours)
