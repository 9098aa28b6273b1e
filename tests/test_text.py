import re

import numpy as np
import pytest

from fmlada._utils.text import number, shortened, with_interval

QUESTION = "In the last two weeks, how often have you been bothered by"


def test_what_rounds_to_zero_has_no_sign():
    assert [number(-0.0004), number(-0.0, 1), number(0.04, 1, signed=True)] == ["0.000", "0.0", "0.0"]
    assert with_interval(-0.02, -0.31, 0.26, signed=True, places=1) == "0.0 (-0.3 to +0.3)"


def test_an_interval_that_misses_zero_is_seen_to():
    assert with_interval(0.002, 0.0003, 0.004, signed=True) == "+0.0020 (+0.0003 to +0.0040)"


def test_a_missing_number_is_never_printed_as_nan():
    assert with_interval(np.nan, np.nan, np.nan) == "undefined"
    assert with_interval(0.7, np.nan, np.nan) == "0.700 (no interval)"


def test_a_label_keeps_the_words_that_tell_it_apart():
    names = (f"{QUESTION} poor sleep", f"{QUESTION} poor appetite", "Age", "Systolic blood pressure at rest, seated")
    assert shortened(names, 26) == (
        "In the last two w…sleep",
        "In the last two w…appetite",
        "Age",
        "Systolic blood pressure a…",
    )


@pytest.mark.parametrize("seed", range(40))
def test_labels_fit_and_differ_wherever_the_names_do(seed):
    rng = np.random.default_rng(seed)
    pieces = [QUESTION, "a", "b", " ", "_", "…", " #2", "left arm", "x" * 30]
    names = tuple("".join(rng.choice(pieces, rng.integers(1, 6))) for _ in range(300))
    longest = int(rng.integers(8, 40))
    labels = shortened(names, longest)
    assert len(set(labels)) == len(set(names)) == len(set(zip(names, labels, strict=True)))
    assert max(map(len, labels)) <= longest
    assert all(label == name for name, label in zip(names, labels, strict=True) if len(name) <= longest)


def test_numbered_names_keep_their_numbers():
    labels = shortened(tuple(f"University Teaching Hospital number {n}" for n in range(36)), 16)
    assert [int(re.search(r"\d+$", label)[0]) for label in labels] == list(range(36))
