"""Whole studies, by the commands, on real Flower processes."""

import shlex
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from federating import COLUMNS, SETTINGS, SITES, alive, preparing

from fmlada import export
from fmlada.cli import main
from fmlada.federation.coordinator import coordinate
from fmlada.federation.flower.credentials import StudyFolder
from fmlada.federation.reading import read_site
from fmlada.federation.record import Record
from fmlada.federation.simulation import in_process
from fmlada.federation.site import Site
from fmlada.model_selection.grid import Grid

DEMO = f"demo all.csv --task site {COLUMNS} {SETTINGS} --out model.json"


@pytest.fixture
def plan():
    main(shlex.split(f"{preparing()} --folder study"))
    return StudyFolder.load(Path("study")).plan


def check_same_as_in_one_process(plan, solver):
    sites = {name: Site(read_site([f"{name}.csv"], plan)[0], opt_in=solver == "descent") for name in SITES}
    expected = coordinate(in_process(sites), SITES, plan, Grid().fixing(1, 0.3, 0))
    model, record = export.load("model.json").model, Record.from_json(Path("model.record.json").read_bytes())
    assert np.abs(model.G).max() > 0.1
    np.testing.assert_allclose(model.G, expected.model.G, atol=1e-6, rtol=0)
    assert (record.solver, record.lines()) == (solver, expected.record.lines())
    return len(record.rounds)


def test_a_killed_site_and_a_stopped_coordinator_still_give_the_in_process_model(plan, start, capsys):
    coordinating, joining = f"coordinate study {SETTINGS} --out model.json", "site study/invitations/{}.json {}.csv"
    first = start(coordinating)
    north, south = (
        start(joining.format("1-north", "North") + " --folder north"),
        start(joining.format("2-south", "South")),
    )

    first.until_it_says("Round 3:")
    killed = south.family()
    south.process.kill()
    first.until(lambda: not alive(killed))
    south = start(joining.format("2-south", "South"))
    first.until_it_says("South has joined again.")
    first.until_it_says("Round 6:")

    stopped = first.family()
    first.process.terminate()
    assert (first.status(), alive(stopped), Path("model.json").exists()) == (130, [], False)
    second = start(coordinating)
    assert [each.status() for each in (second, north, south)] == [0, 0, 0], second.said

    rounds = check_same_as_in_one_process(plan, "admm")
    assert rounds <= Path("north/sent.log").read_text().count("\n== ") < rounds + 6  # It did not start afresh.

    pd.read_csv("South.csv")[1:].to_csv("South.csv", index=False)
    with pytest.raises(SystemExit):
        main(shlex.split("federate " + joining.format("2-south", "South")))
    assert "from other rows" in capsys.readouterr().err


def test_the_demo_gives_each_site_its_own_rows_and_leaves_nothing(plan, start):
    demo = start(f"{DEMO} --opt-in")
    demo.until_it_says("Round 1:")
    family = demo.family()
    words = [word for process in family for word in process.cmdline()]
    assert (words.count("flower-superlink"), words.count("flower-supernode")) == (1, 2)
    for name, given in zip(SITES, sorted(word for word in words if word.endswith("rows.csv")), strict=True):
        assert list(pd.read_csv(given).a) == list(pd.read_csv(f"{name}.csv").a)
    listening = [c.laddr.ip for each in family for c in each.net_connections() if c.status == psutil.CONN_LISTEN]
    assert set(listening) == {"127.0.0.1"}
    assert (demo.status(), alive(family), list(Path("temporary").iterdir())) == (0, [], []), demo.said
    assert check_same_as_in_one_process(plan, "descent") <= 5


def test_ctrl_c_stops_all_that_the_demo_started(start):
    demo = start(DEMO)
    demo.until_it_says("Round 1:")
    family = demo.family()
    demo.process.send_signal(signal.SIGINT)
    assert (demo.status(), alive(family), list(Path("temporary").iterdir())) == (130, [], [])
    assert demo.said.endswith("fmlada: error: Interrupted.\n")
    assert "Traceback" not in demo.said
