import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fmlada import export, intake
from fmlada.export.equation import OVERALL, Equation
from fmlada.model_selection.grid import TunedFMLADA

FIXTURES = Path(__file__).parent / "fixtures"


def patients(count=240):
    """With a skewed value, three categories, gaps, and a test that one site never ran."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"site": rng.choice(["A", "B", "C"], count), "smoker": rng.choice(["now", "once", "never"], count)}
    )
    rows = rows.assign(
        age=rng.normal(60, 9, count).round(), crp=rng.lognormal(1, 1, count), hb=rng.normal(13, 1, count)
    )
    score = (rows.age - 60) / 9 + np.log(rows.crp) - 1 + (rows.smoker == "now") - (rows.hb - 13)
    rows["label"] = np.where(score + rng.logistic(size=count) > 0, "ill", "well")
    rows.loc[rows.site == "C", "hb"] = np.nan
    for column in ("age", "crp", "smoker"):
        rows.loc[rng.random(count) < 0.1, column] = np.nan
    return rows


def fitted(rows, **settings):
    study = intake.load([rows], outcome="label", task="site", positive=["ill"]).study
    return TunedFMLADA(p=1.0, lam_ratio=0.02, sharing=0.5, **settings).final_model(study)


def by_hand(term, patient):
    """Reads a term as a person would, from its words alone."""
    if term == "Intercept":
        return 1
    if term.endswith(" is missing"):
        return pd.isna(patient[term.removesuffix(" is missing")])
    if logged := re.fullmatch(r"ln\(max\((.+), (.+)\)\)", term):
        return np.nan_to_num(np.log(np.maximum(patient[logged[1]], float(logged[2]))))
    column, _, category = term.partition(" = ")
    return patient[column] == category if category else np.nan_to_num(patient[column])


@pytest.mark.parametrize("align", ["scale", "none", "coral"])
def test_typing_a_patient_into_the_equation_gives_the_score_of_predict(align):
    model, new = fitted(patients(), align=align), patients().assign(hb=lambda rows: rows.hb.fillna(11.0))
    new = new.dropna(how="all", subset=["age", "crp", "smoker"])  # They would get no score.
    new.loc[:5, "crp"], new.loc[6:30, "site"] = 0.1, "Elsewhere"
    table = Equation.of(model).table().set_index("Term")
    assert any(term.startswith("ln(") for term in table.index) == (align != "none")
    assert sum(term.startswith("smoker = ") for term in table.index) == 2
    table = table.rename(columns={OVERALL: "Elsewhere"})
    typed = [sum(coef * by_hand(term, row) for term, coef in table[row.site].items()) for _, row in new.iterrows()]
    assert typed == pytest.approx(export.predict(model, new, new_site=True).scores.score.tolist(), abs=1e-9)


def test_a_model_of_format_1_has_an_equation_for_its_own_sites_only():
    model = export.load(FIXTURES / "model_v1.json")
    assert Equation.of(model).rules == model.tasks
