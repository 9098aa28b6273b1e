"""The coordinator's SuperLink, with the sites' keys registered and one run open."""

import io
import logging
import time
import zipfile
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import httpx
from flwr.common.serde import run_from_proto
from flwr.proto.control_pb2 import ListNodesRequest, RegisterNodeRequest, StartRunRequest
from flwr.proto.fab_pb2 import Fab
from flwr.proto.runtime_pb2 import PullTaskInputRequest
from flwr.serverapp import Grid
from flwr.supercore.constant import TaskType
from flwr.supercore.control import ControlHttpClient
from flwr.supercore.task_identity import TaskIdentity
from flwr.superlink.grid import HttpGrid

from fmlada.federation.flower.runtime import LOG, Runtime, started

# A run must name an app. This one has no code, and nothing ever loads it.
EMPTY_APP = """
project = { name = "fmlada", version = "1.0.0" }
tool.flwr.app = { publisher = "fmlada", components = { serverapp = "none:none", clientapp = "none:none" } }
"""


def _bundle() -> bytes:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as bundle:
        bundle.writestr("pyproject.toml", EMPTY_APP)
    return content.getvalue()


@contextmanager
def superlink(folder: Path) -> Iterator[Runtime]:
    """If it stops by itself, the caller is interrupted: Flower's Grid would retry for ever."""
    command = ("flower-superlink", "--enable-supernode-auth", "--disable-runtime-dependency-installation")
    logging.getLogger("flwr").setLevel(logging.CRITICAL)
    with (
        (log := folder / LOG).open("w") as output,
        started(*command, folder=folder, files={}, output=output, log_level="WARNING") as link,
    ):
        leaving = Event()

        def watch() -> None:
            link.process.wait()
            if not leaving.is_set():
                interrupt_main()

        Thread(target=watch, daemon=True).start()
        try:
            yield link
        except KeyboardInterrupt:
            if link.process.returncode is None:
                raise
            raise ValueError(f"Flower's SuperLink stopped. Its messages are in “{log}”.") from None
        finally:
            leaving.set()


def _wait_for(control: ControlHttpClient) -> None:
    while True:
        try:
            control.ListNodes(ListNodesRequest())
            return
        except httpx.ConnectError:
            time.sleep(0.1)


@contextmanager
def open_run(link: Runtime, public_keys: dict[str, str]) -> Iterator[tuple[Grid, dict[str, int]]]:
    """The run's Grid, and the node of each site's key."""
    with ControlHttpClient.from_server_address(link.address, False, link.certificate, []) as control:
        _wait_for(control)
        nodes = {
            name: control.RegisterNode(RegisterNodeRequest(public_key=key.encode())).node_id
            for name, key in public_keys.items()
        }
        control.StartRun(StartRunRequest(fab=Fab(content=_bundle())))
    token = link.take_task(TaskType.SERVER_APP)
    with link.working_on(token) as client:
        task = client.PullTaskInput(PullTaskInputRequest())
        TaskIdentity.task_id, TaskIdentity.run_id = task.task_id, task.run.run_id
        TaskIdentity.node_id = task.context.node_id
        grid = HttpGrid(link.address, root_certificates=link.certificate, token=token)
        grid.set_run(run_from_proto(task.run))
        try:
            yield grid, nodes
        finally:
            grid.close()
