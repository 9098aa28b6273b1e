"""A SuperLink or SuperNode on loopback, whose tasks only this process can take."""

import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from filelock import FileLock
from flwr.proto.runtime_pb2 import AcquireTaskRequest
from flwr.supercore.heartbeat import HeartbeatSender, make_task_heartbeat_fn_http
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor, SuperExecAuthHttpInterceptor
from flwr.supercore.protobuf.client import ProtobufClientInterceptor
from flwr.supercore.runtime import RuntimeHttpClient

from fmlada.federation.flower.keys import server_identity
from fmlada.federation.flower.processes import LOOPBACK, free_port, running

LOG, _LOCK = "flower.log", "lock"


@dataclass(frozen=True)
class Runtime:
    process: subprocess.Popen[str]
    address: str
    certificate: bytes
    secret: bytes

    def _client(self, proof: ProtobufClientInterceptor) -> RuntimeHttpClient:
        return RuntimeHttpClient.from_server_address(self.address, False, self.certificate, [proof])

    def take_task(self, kind: str) -> str:
        """The token of the oldest task of this kind, or nothing."""
        proof = SuperExecAuthHttpInterceptor(
            master_secret=self.secret, protected_methods={"/flwr.proto.Runtime/AcquireTask"}
        )
        with self._client(proof) as client:
            return client.AcquireTask(AcquireTaskRequest(supported_task_types=[kind])).token

    @contextmanager
    def working_on(self, token: str) -> Iterator[RuntimeHttpClient]:
        with self._client(RuntimeTokenHttpInterceptor(token)) as client:
            heartbeat = HeartbeatSender(make_task_heartbeat_fn_http(client))
            heartbeat.start()
            try:
                yield client
            finally:
                if heartbeat.is_running:
                    heartbeat.stop()


def _remove_leftovers(folder: Path) -> None:
    """A command that was killed leaves its copies of keys. One that is running holds the lock on its own."""
    for home in folder.glob("running-*"):
        with suppress(OSError):  # As is the Timeout of a lock that is held.
            with FileLock(home / _LOCK, timeout=0):
                pass
            shutil.rmtree(home)


@contextmanager
def _private_home(folder: Path) -> Iterator[str]:
    _remove_leftovers(folder)
    with TemporaryDirectory(prefix="running-", dir=folder) as home, FileLock(Path(home, _LOCK)):
        yield home


@contextmanager
def started(
    *command: str, folder: Path, files: dict[str, str], output: IO[Any] | int, log_level: str
) -> Iterator[Runtime]:
    """`files` maps an option to the text of the file that it takes. They last while it runs, privately in `folder`."""
    port, identity, secret = free_port(), server_identity(LOOPBACK), secrets.token_hex()
    files = files | {
        "ssl-ca-certfile": identity.certificate,
        "ssl-certfile": identity.certificate,
        "ssl-keyfile": identity.key,
        "superexec-auth-secret-file": secret,
    }
    with _private_home(folder) as home:
        options = ["--isolation=process", f"--host={LOOPBACK}", f"--port={port}"]
        for option, text in files.items():
            Path(home, option).write_bytes(text.encode())
            options.append(f"--{option}={Path(home, option)}")
        with running(*command, *options, output=output, FLWR_HOME=home, FLWR_LOG_LEVEL=log_level) as process:
            yield Runtime(process, f"{LOOPBACK}:{port}", identity.certificate.encode(), secret.encode())
