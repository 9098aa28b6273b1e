"""The wheel, unpacked elsewhere and started from a strange folder."""

import os
import shutil
import socket
import subprocess
import sys
import zipfile
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from browser.driver import serving

from fmlada.home import HOME, PACKAGE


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


def test_an_upgrade_of_one_kernel_reaches_its_cached_callers(tmp_path):
    """With the cache away from the source, as it is when the installed folder is read-only."""
    solvers = tmp_path / "fmlada/solvers"
    solvers.mkdir(parents=True)
    (solvers.parent / "_utils").mkdir()
    for name in ("__init__.py", "home.py", "_utils/jit.py"):
        shutil.copy(PACKAGE / name, solvers.parent / name)
    kernel = "from fmlada._utils.jit import compiled\n{}\n@compiled\ndef {}():\n    return {}\n"
    (solvers / "outer.py").write_text(kernel.format("from fmlada.solvers.inner import inner", "outer", "inner()"))

    def answer_and_cache_hits(inner):
        (solvers / "inner.py").write_text(kernel.format("", "inner", inner))
        script = "from fmlada.solvers.outer import outer; print(outer(), outer.stats.cache_hits.total())"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-Bc", script], cwd=tmp_path, env=environment, text=True)

    assert [answer_and_cache_hits(inner) for inner in (1, 1, 2)] == ["1 0\n", "1 1\n", "2 0\n"]


def test_the_wheel_holds_every_file_of_the_product_and_no_other(installed):
    def files(folder):
        return {
            path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
        }

    beside = {Path(name) / path for name in ("pages", "sample_data", ".streamlit") for path in files(HOME / name)}
    expected = files(PACKAGE) | {"_home" / path for path in beside | {Path("app.py")}}
    with zipfile.ZipFile(next(Path(installed["env"]["PYTHONPATH"]).glob("*.whl"))) as wheel:
        held = {Path(name).relative_to("fmlada") for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == expected
