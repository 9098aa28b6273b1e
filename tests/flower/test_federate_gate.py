"""What a stranger, a site and a coordinator can each reach, on one real SuperLink."""

import socket
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
from cryptography.hazmat.primitives.serialization import load_ssh_private_key
from flwr.cli.build import build_fab_from_files
from flwr.proto.fleet_pb2 import ActivateNodeRequest
from flwr.supernode.fleet_http_client import FleetHttpClient
from flwr.supernode.node_auth_http_interceptor import NodeAuthHttpInterceptor

from fmlada.federation.flower import keys, link
from fmlada.federation.flower.envelope import PIECE, as_header
from fmlada.federation.flower.proxy import Gate
from fmlada.federation.flower.rounds import Rounds, SitesLostError

PROJECT = b"""
[project]
name = "other"
version = "1.0.0"
[tool.flwr.app]
publisher = "someone"
components = { serverapp = "marking:app", clientapp = "marking:app" }
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Its run carries an app that leaves a mark if it is ever loaded."""
    folder = tmp_path_factory.mktemp("gate")
    mark, identity, key = folder / "mark", keys.server_identity("127.0.0.1"), keys.site_key()
    (folder / "identity").write_text("".join(identity))
    app, _ = build_fab_from_files({"pyproject.toml": PROJECT, "marking.py": f"open({str(mark)!r}, 'w')".encode()})
    public = {"North": keys.public_half(key)}
    with (
        pytest.MonkeyPatch.context() as patch,
        socket.create_server(("127.0.0.1", 0)) as listener,
        link.superlink(folder) as superlink,
    ):
        patch.setattr(link, "_bundle", lambda: app)
        with (
            link.open_run(superlink, public) as (grid, nodes),
            (gate := Gate(superlink, public)).serving(listener, folder / "identity"),
        ):
            yield SimpleNamespace(
                address=f"127.0.0.1:{listener.getsockname()[1]}",
                certificate=identity.certificate,
                key=key,
                link=superlink,
                mark=mark,
                rounds=Rounds(grid, nodes, gate, 120, print, lambda: None),
            )


def post(address, certificate, path, key=None):
    headers = {"content-type": "application/protobuf"}
    if key:
        headers["flwr-public-key"] = as_header(keys.public_half(key))
    return httpx.post(f"https://{address}{path}", headers=headers, verify=keys.trusting(certificate)).status_code


def test_every_route_but_the_fleets_is_closed_even_to_a_site(study):
    own = study.link.certificate.decode()
    assert post(study.link.address, own, "/v1/control/list-nodes") == 200  # Why there is a gate.
    routes = httpx.get(f"https://{study.link.address}/openapi.json", verify=keys.trusting(own)).json()["paths"]
    closed = [path for path in routes if not path.startswith("/v1/fleet/")]
    assert {"/v1/control/start-run", "/v1/control/register-node", "/v1/runtime/acquire-task"} <= set(closed)
    for path in [*closed, "/v1/fleet/register-node", "/v1/fleet/%2E%2E/control/list-nodes"]:
        assert post(study.address, study.certificate, path) == 401
        assert post(study.address, study.certificate, path, study.key) == 404


@pytest.mark.parametrize("shows_a_sites_public_key", [False, True])
def test_a_client_without_a_registered_key_is_refused(study, shows_a_sites_public_key):
    stranger = keys.site_key()
    shown = study.key if shows_a_sites_public_key else stranger
    signing, showing = (load_ssh_private_key(key.encode(), None) for key in (stranger, shown))
    proof = NodeAuthHttpInterceptor(signing, showing.public_key())
    with (
        FleetHttpClient.from_server_address(study.address, False, study.certificate.encode(), [proof]) as client,
        pytest.raises(httpx.HTTPStatusError, match="401"),
    ):
        client.ActivateNode(ActivateNodeRequest(public_key=keys.public_half(shown).encode(), heartbeat_interval=30))
    assert not study.rounds.gate.present


def test_a_site_never_runs_the_coordinators_app_and_local_ports_are_locked(study, monkeypatch):
    script = "import pathlib, sys; from fmlada.federation.flower.node import attend\n"
    script += "assert attend(*sys.argv[1:], bytes.upper, print, pathlib.Path())"
    site = psutil.Popen([sys.executable, "-c", script, study.address, study.certificate, study.key])
    try:
        assert study.rounds.ask({"North": b"abc" * PIECE}) == {"North": b"ABC" * PIECE}
        # Time runs out just as North's reply is in, while South has never come.
        hurried = replace(study.rounds)
        monkeypatch.setattr(
            hurried, "_reply_to", lambda sent: setattr(hurried, "wait", 0) or study.rounds._reply_to(sent)
        )
        with pytest.raises(SitesLostError, match="No answer from South in"):
            hurried.ask({"North": b"", "South": b""})
        [supernode] = site.children(recursive=True)
        for process in (supernode, psutil.Process(study.link.process.pid)):
            [port] = [each.laddr for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
            assert port.ip == "127.0.0.1"
            assert process.environ()["FLWR_TELEMETRY_ENABLED"] == "0"
            certificate = Path(process.environ()["FLWR_HOME"], "ssl-certfile").read_text()
            assert post(f"{port.ip}:{port.port}", certificate, "/v1/runtime/acquire-task") == 401
        assert study.rounds.say_goodbye() == []
        assert site.wait(60) == 0
    finally:
        if site.poll() is None:
            site.kill()
    assert not study.mark.exists()
