import numpy as np
import pandas as pd
import pytest
from listening import ONE_CELL

from fmlada import export
from fmlada.federation.coordinator import coordinate
from fmlada.federation.plan import Plan
from fmlada.federation.reading import read_site, split_sites
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Site
from fmlada.intake import Roles, propose_roles, read_files

PLAN = Plan.of_roles(Roles("dx", "classes", ("age", "sex", "ward"), positive=("AD", "MCI")))


def patients(seed, wards, cases=("AD", "MCI")):
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(70, 8, 150).round(1), rng.choice(wards, 150)
    ill = age - 70 + 8 * (ward == "east") + rng.normal(0, 5, 150) > 2
    dx = np.where(ill, rng.choice(cases, 150), "CN")
    return pd.DataFrame({"age": age, "sex": rng.choice(["F", "M"], 150), "ward": ward, "dx": dx})


def file(table, **options):
    return [("site.csv", table.to_csv(index=False, **options).encode())]


def run(**files):
    sites = {name: Site(read_site(each, PLAN)[0]) for name, each in files.items()}
    return coordinate(in_process(sites), list(sites), PLAN, ONE_CELL).model


def test_sites_agree_on_categories_however_each_saves_its_file(tmp_path):
    first, second = patients(0, ["east", "west"]), patients(1, ["east", "north"], ["AD"])
    clean = run(a=file(first), b=file(second))
    assert clean.encoding.features == ("age", "sex = M", "ward = east", "ward = north", "ward = west")
    assert clean.alignment.measured.tolist() == [[True, True, True, False, True], [True] * 4 + [False]]
    assert (clean.G[[0, 2]] > 0).all()

    typed = second.assign(sex=second.sex.str.lower() + " ", note="x").rename(columns=str.upper).iloc[:, ::-1]
    messy = run(a=file(first), b=file(typed, sep=";", decimal=","))
    assert pytest.approx(clean.G) == messy.G
    export.save(messy, tmp_path / "model.json")
    scores, _ = export.predict(export.load(tmp_path / "model.json"), read_files(file(first.assign(site="a")))[0])
    assert scores["score"][first.dx != "CN"].mean() > scores["score"][first.dx == "CN"].mean() + 1


def test_a_rare_category_is_never_named_and_the_site_is_told():
    table = patients(0, ["east", "west"])
    table.loc[[3, 4], "ward"] = "isolation"
    site_data, notes = read_site(file(table), PLAN)
    assert "isolation" not in str(site_data.columns)
    assert any("Unmeasured here" in note and "ward = isolation" in note for note in notes)


def test_columns_that_do_not_match_are_named():
    table = patients(0, ["east", "west"])
    with pytest.raises(ValueError, match=r"do not match.*“sex”, “ward”"):
        read_site(file(table[["age", "dx"]]), PLAN)
    with pytest.raises(ValueError, match="“sex” holds numbers at “b” and words at “a”"):
        run(a=file(table), b=file(table.assign(sex=(table.sex == "M") * 1)))
    assert run(a=file(table), b=file(table.assign(sex=None))).G[1, 1] == 0


def test_a_fingerprint_follows_the_rows_and_their_folds():
    table = patients(0, ["east", "west"])
    site_data, _ = read_site(file(table), Plan.from_dict(PLAN.to_dict()))
    assert read_site(file(table, sep=";"), PLAN)[0].fingerprint == site_data.fingerprint
    for other in (table[1:], table[::-1]):
        assert read_site(file(other), PLAN)[0].fingerprint != site_data.fingerprint


def test_a_demonstration_gives_each_site_its_own_rows_only():
    own = {"a": patients(0, ["east", "west"]), "b": patients(1, ["east", "north"])}
    tables = read_files(file(pd.concat([table.assign(site=name) for name, table in own.items()]), sep=";", decimal=","))
    for name, data in split_sites(tables, propose_roles(tables, task="site", outcome="dx")).items():
        assert read_site([("x.csv", data)], PLAN)[0].fingerprint == read_site(file(own[name]), PLAN)[0].fingerprint
