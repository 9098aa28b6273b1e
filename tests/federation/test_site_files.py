import numpy as np
import pandas as pd
import pytest
from sites import OPEN_PLAN, PLAN, file, patients, run, site_of

from fmlada import intake
from fmlada.federation.plan import Plan
from fmlada.federation.reading import read_site, split_sites


def test_a_site_sends_the_same_however_it_saves_its_file():
    table = patients(1)
    typed = table.assign(sex=table.sex.str.lower() + " ", note="x").rename(columns=str.upper).iloc[:, ::-1]
    clean, messy = (
        run([site_of(patients(0)), site_of(each)]).model for each in (table, file(typed, sep=";", decimal=","))
    )
    assert clean.features == ("age", "crp", "sex = M", "ward = east", "ward = north")
    assert (clean.G[[0, 3]] > 0).all()
    assert pytest.approx(clean.G) == messy.G


def test_a_plan_without_ranges_finds_them_within_five_rounds():
    result = run([site_of(patients(seed, 600), OPEN_PLAN, seed=seed) for seed in range(2)])
    assert result.scales[0, 0, :2] == pytest.approx([70, 8], abs=3)
    assert (len(result.model.features), len(result.record.rounds)) == (5, 5)


def test_a_plan_from_an_example_holds_no_patients_value():
    table = patients(0)
    table.loc[:2, "ward"] = "isolation"
    plan, moved = (
        Plan.of_intake(intake.load(file(each), outcome="dx", positive=("AD", "MCI"), task=None))
        for each in (table, table.assign(age=table.age.where(table.age < table.age.max(), 104.3)))
    )
    assert plan == moved
    assert "isolation" not in repr(plan)
    assert (plan.scales["age"].spread, plan.open_columns) == (8, [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda table: table[["age", "crp", "dx"]], r"do not match.*“sex”, “ward”"),
        (lambda table: table.assign(sex=(table.sex == "M") * 1), "most of “sex” is not one of"),
        (lambda table: table.assign(dx=table.dx.replace({"AD": "ill", "MCI": "ill"})), "which values are negative"),
    ],
)
def test_what_does_not_fit_is_named_before_anything_is_sent(change, expected):
    with pytest.raises(ValueError, match=expected):
        read_site(file(change(patients(0))), PLAN)


def test_a_site_must_say_whose_its_repeated_rows_are():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 9)).round(3), columns=list("abcdefghy"))
    plan, repeated = (
        Plan.of_roles(intake.Roles("y", "continuous", tuple("abcdefgh"))),
        file(pd.concat([table, *[table[:1]] * 5])),
    )
    with pytest.raises(ValueError, match="one patient's"):
        read_site(repeated, plan)
    assert len(read_site(repeated, plan, group_duplicates=False)[0].as_written.first_rows) == 85


def test_a_site_of_controls_alone_takes_part():
    assert np.all(read_site(file(patients(0, 8).assign(dx="CN")), PLAN)[0].as_written.y == -1)


def test_a_demonstration_gives_each_site_its_own_rows_only():
    own = {"a": patients(0), "b": patients(1)}
    pooled = pd.concat([table.assign(site=name) for name, table in own.items()])
    tables = intake.read_files(file(pooled, sep=";", decimal=","))
    for name, data in split_sites(tables, intake.propose_roles(tables, task="site", outcome="dx")).items():
        copy, whole, fewer = (site_of(each).data.fingerprint for each in ([("x.csv", data)], own[name], own[name][1:]))
        assert copy == whole != fewer
