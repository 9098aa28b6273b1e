"""The exchange of vectors gives patients away, and the private protocol does not."""

import pytest

from fmlada.federation.simulation import plan_of, sites_of
from fmlada.federation.site import Policy, Site
from fmlada.ui.federation.reconstruction import guesses_from_exchange, guesses_from_summary, invented_study, rebuilt


@pytest.mark.parametrize("seed", range(3))
def test_most_patients_of_a_small_site_are_rebuilt_from_the_exchange(seed):
    study = invented_study(60, seed)
    guesses = guesses_from_exchange(study)
    assert rebuilt(study, guesses).sum() >= 45
    assert not rebuilt(invented_study(60, seed + 10), guesses).any()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("patients", [10, 60])
def test_no_patient_is_rebuilt_from_a_default_run(patients, seed):
    study = invented_study(patients, seed)
    plan = plan_of(study)
    sites = {name: Site(site.data, plan, Policy()) for name, site in sites_of(study, plan).items()}  # OpenDP's noise.
    assert not rebuilt(study, guesses_from_summary(sites)).any()


@pytest.mark.parametrize("seed", range(3))
def test_the_same_search_succeeds_on_a_tiny_sites_summary_without_noise(seed):
    study = invented_study(10, seed)
    assert rebuilt(study, guesses_from_summary(sites_of(study, plan_of(study), None))).sum() >= 8
