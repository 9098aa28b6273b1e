"""The wheel, unpacked elsewhere and started from a strange folder."""

import socket
import subprocess
import sys
import zipfile
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from browser.driver import serving

from fmlada.home import HOME


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=HOME, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return {"cwd": tmp_path_factory.mktemp("elsewhere"), "env": {"PYTHONPATH": str(folder)}}


@pytest.fixture(scope="module")
def port(installed):
    with serving("-m", "fmlada", "--port", **installed) as address:
        yield urlsplit(address).port


def status(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_the_wheel_holds_the_samples_and_the_pages(installed):
    script = "from fmlada.data.samples import *\n"
    script += "print(HOME, len(load_sample('heart').y), (HOME / 'pages/explore.py').exists())"
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, **installed)
    assert printed.startswith(installed["env"]["PYTHONPATH"])
    assert printed.endswith(" 920 True\n")


def test_it_serves_its_own_plotly_on_one_address_only(port):
    assert status(port, "/fmlada/plotly.min.js") == 200
    # A server on every interface would answer at this other loopback address too.
    with pytest.raises(OSError, match=r"refused|timed out"):
        socket.create_connection(("127.0.0.2", port), timeout=2)


def test_only_its_own_pages_may_open_a_session(port):
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    assert status(port, "/_stcore/stream", Origin=f"http://127.0.0.1:{port}", **upgrade) == 101
    assert status(port, "/_stcore/stream", Origin="http://localhost:1", **upgrade) == 403


def test_a_bad_port_is_one_clear_error():
    finished = subprocess.run([sys.executable, "-m", "fmlada", "--port", "99999"], capture_output=True, text=True)
    assert finished.returncode == 2
    assert "from 1 to 65535" in finished.stderr
