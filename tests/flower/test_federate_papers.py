"""Study folders and invitations, and what the commands refuse before they connect."""

import json
import shlex
import socket
import sys
from pathlib import Path

import pandas as pd
import pytest
from federating import COLUMNS, preparing

from fmlada.cli import main
from fmlada.federation.flower import keys
from fmlada.federation.flower.credentials import Invitation, StudyFolder

STORED = Path(__file__).parent / "format_1.json"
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


def test_papers_of_format_1_open(capsys):
    stored, key = json.loads(STORED.read_text()), keys.site_key()
    secrets = {"key": key, "certificate": keys.server_identity("10.0.0.5").certificate}
    Path("north.json").write_text(json.dumps(stored["invitation"] | secrets))
    Path("study.json").write_text(json.dumps(stored["study"]))
    invitation, study = Invitation.load(Path("north.json")), StudyFolder.load(Path())
    assert (invitation.site, invitation.address, list(study.public_keys)) == (
        "North",
        "10.0.0.5:9443",
        ["North", "South"],
    )
    assert invitation.plan == study.plan == StudyFolder.load(Path("study")).plan

    Path(f"rows-{invitation.code}.json").write_text(json.dumps(stored["record of rows"]))
    assert "from other rows" in refusal("site north.json South.csv --folder .", capsys)


def test_secrets_are_private_and_a_sites_key_is_only_in_its_invitation():
    files = [path for path in Path("study").rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o077 for path in [Path("study"), *files]} == {0}
    secret = Invitation.load(Path(NORTH)).key.splitlines()[4]
    assert [path for path in files if secret in path.read_text()] == [Path(NORTH)]


def test_named_columns_need_no_file():
    main(shlex.split(f"federate prepare {COLUMNS} --feature a --feature b --missing a 9 {TWO}"))
    roles = StudyFolder.load(Path("new")).plan.roles
    assert (roles.features, roles.positive, roles.missing) == (("a", "b"), ("ill",), {"a": ("9",)})


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"site {NORTH} narrow.csv", "do not match the study"),
        (f"site {NORTH} few.csv", "10"),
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
    rows[:9].to_csv("few.csv", index=False)
    Path("newer.json").write_text(Path(NORTH).read_text().replace('"format_version": 1', '"format_version": 2'))
    assert expected in refusal(words, capsys)


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"Cannot listen at {address}" in refusal(f"coordinate study --listen {address} --out m.json", capsys)


def test_without_flower_the_install_step_is_given(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "flwr", None)
    assert "pip install '.[federated]'" in refusal("coordinate study --out model.json", capsys)
