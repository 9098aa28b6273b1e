"""Whole studies, by the commands, on real Flower processes."""

import shlex
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest
from federating import COLUMNS, SETTINGS, SITES, alive, preparing

from fmlada import intake
from fmlada.cli import main
from fmlada.federation.ledger import Ledger
from fmlada.federation.record import Record
from fmlada.model.file import load
from fmlada.model_selection.grid import TunedFMLADA

DEMO = f"demo all.csv --task site {COLUMNS} {SETTINGS} --out model.json"


def test_a_killed_site_and_a_killed_coordinator_resume_with_the_same_releases(start, capsys):
    main(shlex.split(f"{preparing()} --folder study"))
    coordinating, joining = f"coordinate study {SETTINGS} --out model.json", "site study/invitations/{}.json {}.csv"
    first, north = start(coordinating), start(joining.format("1-north", "North") + " --folder north")
    first.until(Path("north/release-001.json").exists)
    released, killed = Path("north/release-001.json").read_bytes(), [*first.family(), *north.family()]
    for command in (first, north):
        command.process.kill()
        command.status()
    assert len(list(Path().glob("*/running-*"))) == 2

    second, north = start(coordinating), start(joining.format("1-north", "North") + " --folder north")
    south = start(joining.format("2-south", "South") + " --send-report")
    assert [each.status() for each in (second, north, south)] == [0, 0, 0], second.said + north.said
    assert (alive(killed), list(Path().rglob("running-*"))) == ([], [])
    assert Path("north/release-001.json").read_bytes() == released
    assert [each.kind for each in Ledger(Path("north")).releases] == ["count", "summary"]
    record = Record.from_json(Path("model.record.json").read_bytes())
    assert (record.grades[0], record.grades[1].value > 0.75) == (None, True)
    assert "were not sent" in Path("north/report.txt").read_text()
    assert min(load("model.json").G[0].min(), load("north/model.json").G[0, 0]) > 0.3

    main(shlex.split(f"{preparing()} --folder again"))
    Path("again/invitations/2-south.json").rename("study/invitations/again.json")
    pd.read_csv("South.csv")[1:].to_csv("Changed.csv", index=False)
    for words, expected in ((("2-south", "Changed"), "from other rows"), (("again", "South"), "in another study")):
        with pytest.raises(SystemExit):
            main(shlex.split("federate " + joining.format(*words)))
        assert expected in capsys.readouterr().err


def test_the_demo_gives_each_site_its_own_rows_and_leaves_nothing(start):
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
    study = intake.load("all.csv", outcome="outcome", positive=("ill",), task="site").study
    federated, central = load("model.json").G, TunedFMLADA(p=1, lam_ratio=0.3, sharing=0).fit(study).G
    assert federated / federated[0] == pytest.approx(central / central[0], abs=1e-5)
    assert "At North: Held-out AUC alone" in demo.said


def test_ctrl_c_stops_all_that_the_demo_started(start):
    demo = start(DEMO)
    demo.until_it_says("Listening at")
    family = demo.family()
    demo.process.send_signal(signal.SIGINT)
    assert (demo.status(), alive(family), list(Path("temporary").iterdir())) == (130, [], [])
    assert demo.said.endswith("fmlada: error: Interrupted.\n")
    assert "Traceback" not in demo.said
