"""Study folders and invitations, and what the commands refuse before they connect."""

import json
import shlex
import socket
import sys
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from federating import COLUMNS, preparing

from fmlada.cli import main
from fmlada.federation.flower import keys
from fmlada.federation.flower.credentials import Fingerprint, Invitation, StudyFile
from fmlada.federation.ledger import Ledger
from fmlada.federation.record import Record

HERE = Path(__file__).parent
NORTH = "study/invitations/1-north.json"
TWO = "--site A --site B --address host:1 --folder new"


@pytest.fixture(autouse=True)
def _study(_folder):
    main(shlex.split(f"{preparing()} --folder study"))


def refusal(words, capsys):
    capsys.readouterr()
    with pytest.raises(SystemExit):
        main(["federate", *shlex.split(words)])
    said = capsys.readouterr().err.splitlines()[-1]
    assert "Unexpected" not in said
    return said


@pytest.mark.parametrize("version", [1, 2])
def test_stored_papers_open_and_a_site_can_serve_them(version, capsys):
    stored = json.loads((HERE / f"format_{version}.json").read_text())
    secrets = {"key": keys.site_key(), "certificate": keys.server_identity("10.0.0.5").certificate}
    Path("north.json").write_text(json.dumps(stored["invitation"] | secrets))
    Path("study.json").write_text(json.dumps(stored["study"]))
    invitation, study = Invitation.read(Path("north.json")), StudyFile.read(Path("study.json"))
    assert (invitation.site, invitation.address, list(study.sites)) == ("North", "10.0.0.5:9443", ["North", "South"])
    today = StudyFile.read(Path("study/study.json")).plan
    assert invitation.plan == study.plan == (today if version == 2 else replace(today, scales={}))

    if version == 1:
        (old := Path(f"rows-{invitation.code}.json")).write_text(json.dumps(stored["record of rows"]))
        assert Fingerprint.read(old).fingerprint == "0" * 64
    main(shlex.split("federate site north.json North.csv --dry-run --opt-in --folder ."))
    said = capsys.readouterr()
    assert ("magnitudes:" in said.out, "fmlada 0.2" in said.err, "EXACT" in said.out) == (version == 1,) * 2 + (
        version == 2,
    )


def test_stored_releases_and_records_open():
    stored = json.loads((HERE / "format_2.json").read_text())
    Path("release-001.json").write_text(json.dumps(stored["release"]))
    assert Ledger(Path()).releases[0].model_dump(mode="json") == stored["release"]
    for fields in (json.loads((HERE.parent / "fixtures/record_v1.json").read_text()), stored["record"]):
        assert json.loads(Record.from_json(json.dumps(fields).encode()).to_json()) == {"budgets": []} | fields


def test_a_dry_run_shows_every_number_and_spends_nothing(capsys):
    main(shlex.split(f"federate site {NORTH} North.csv --dry-run --epsilon 2 --folder north"))
    shown = capsys.readouterr().out
    drafts = [json.loads(path.read_text()) for path in Path("north").glob("draft-*.json")]
    numbers = [number for each in drafts for values in each["arrays"].values() for number in np.ravel(values)]
    assert all(f"{number:.6g}" in shown for number in numbers)
    assert f"That is {len(numbers)} numbers" in shown
    assert "ε = 2" in shown
    assert not Ledger(Path("north")).releases


def test_a_proxy_that_wants_a_login_is_named(monkeypatch, capsys):
    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.send_error(407)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.handle_request, daemon=True).start()
        for name, value in (("https_proxy", f"http://127.0.0.1:{proxy.server_port}"), ("no_proxy", "")):
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        assert "407" in refusal(f"site {NORTH} North.csv", capsys)


def test_secrets_are_private_and_a_sites_key_is_only_in_its_invitation():
    files = [path for path in Path("study").rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o077 for path in [Path("study"), *files]} == {0}
    secret = Invitation.read(Path(NORTH)).key.splitlines()[4]
    assert [path for path in files if secret in path.read_text()] == [Path(NORTH)]


def test_named_columns_need_no_file():
    main(shlex.split(f"federate prepare {COLUMNS} --feature a --feature b --missing a 9 {TWO}"))
    roles = StudyFile.read(Path("new/study.json")).plan.roles
    assert (roles.features, roles.positive, roles.missing) == (("a", "b"), ("ill",), {"a": ("9",)})


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"site {NORTH} narrow.csv", "do not match the study"),
        (f"site {NORTH} North.csv --epsilon nan", "epsilon must"),
        (f"site {NORTH} North.csv --delta 0.1", "delta must"),
        (f"site {NORTH} North.csv --min-cell 5", "goes with --opt-in"),
        ("coordinate study --loss logistic --out model.json", "In a federation"),
        (f"prepare North.csv {COLUMNS} --range a 5 1 {TWO}", "lower number"),
        (f"prepare North.csv {COLUMNS} --category z x {TWO}", "not among the features"),
        ("site study/study.json North.csv", "another kind of file"),
        ("site North.csv North.csv", "damaged"),
        ("site newer.json North.csv", "format_version"),
        ("coordinate nowhere --out model.json", "No such file"),
        ("coordinate study --out study/study.json", "would replace"),
        ("coordinate study --p 3 --out model.json", "p must"),
        (f"prepare North.csv {COLUMNS} --site A --site B --address host:1 --folder study", "in use"),
        (f"prepare North.csv {COLUMNS} --site A --site A --address host:1 --folder new", "two sites"),
        (f"prepare North.csv {COLUMNS} --site A --site B --address https://host --folder new", "An address is"),
        (f"prepare {COLUMNS} {TWO}", "each --feature"),
        ("demo --sample heart --out model.json", "no --sample"),
        (f"demo all.csv {COLUMNS} --no-task --out model.json", "--task"),
    ],
)
def test_bad_input_is_one_clear_line(words, expected, capsys):
    rows = pd.read_csv("North.csv")
    rows.drop(columns="b").to_csv("narrow.csv", index=False)
    Path("newer.json").write_text(Path(NORTH).read_text().replace('"format_version": 2', '"format_version": 3'))
    assert expected in refusal(words, capsys)


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"Cannot listen at {address}" in refusal(f"coordinate study --listen {address} --out m.json", capsys)


def test_without_flower_the_install_step_is_given(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "flwr", None)
    assert "pip install '.[federated]'" in refusal("coordinate study --out model.json", capsys)
