"""The exchange of vectors gives patients away, and the private protocol does not."""

import pytest

from fmlada.ui.federation.reconstruction import guesses_from_exchange, invented_study, rebuilt


@pytest.mark.parametrize("seed", range(3))
def test_most_patients_of_a_small_site_are_rebuilt_from_the_exchange(seed):
    study = invented_study(60, seed)
    assert rebuilt(study, guesses_from_exchange(study)).sum() >= 45
