"""The page for the person who signs says what the real messages hold."""

from dataclasses import replace

from scipy.stats import norm
from sites import OPEN_PLAN, patients, run, site_of

from fmlada.data.samples import load_sample
from fmlada.federation.disclosure import describe, sentence
from fmlada.federation.privacy import Budget
from fmlada.federation.simulation import sent_by_default
from fmlada.federation.site import Policy
from fmlada.home import HOME
from fmlada.intake import Roles

PAGE = (HOME / "docs/federation.md").read_text(encoding="utf-8")


def section(name):
    return PAGE.partition(f"<!-- sent: {name} -->\n")[2].partition("\n\n")[0]


def test_the_page_lists_exactly_what_is_sent():
    usual = sent_by_default(load_sample("heart"))
    assert section("agreed") == f"> {sentence(usual)}"
    plan = replace(OPEN_PLAN, roles=Roles("age", "continuous", ("crp", "ward"), task="site"), classes=None)
    sites = [site_of(patients(seed, 600), plan, seed=seed, subject=None) for seed in range(2)]
    run(sites)
    known, items = {item.name for item in describe(usual)}, describe(sites[0].sent)
    assert all(item.noisy for item in (*items, *describe(usual)))
    assert section("more").splitlines() == [f"- {item.meaning}" for item in items if item.name not in known]


def test_exact_sums_are_called_exact():
    sites = [site_of(patients(seed), policy=Policy(opt_in=True)) for seed in range(2)]
    run(sites)
    assert [item.name for item in describe(sites[0].sent) if item.noisy] == ["patients"]
    assert "Without noise, a site sends the sums of each column's powers" in sentence(sites[0].sent)


def test_the_page_gives_the_odds_of_the_best_guess():
    for epsilon in (1, 4):
        right = norm.cdf((2 * Budget(epsilon).rho) ** 0.5 / 2)
        assert f"most {int(100 * right) + 1} times" in PAGE
