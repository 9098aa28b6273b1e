"""A site's SuperNode. Its messages are handed to a function here, and the app that comes with them is never run."""

import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
from flwr.app import Message
from flwr.common.constant import SubStatus
from flwr.supercore.constant import TaskType
from flwr.supernode.runtime.run_clientapp import pull_task_input, push_message, push_task_output

from fmlada.federation.flower.envelope import GOODBYE, unwrap, wrap
from fmlada.federation.flower.runtime import LOG, Runtime, started

Answer = Callable[[bytes], bytes]

# What a SuperNode logs. Waiting for these lines spares polling it.
JOINED, RECEIVED = "SuperNode ID:", "Received successfully"


def _answer_next(node: Runtime, answer: Answer) -> bool:
    """Returns whether the coordinator said goodbye."""
    if not (token := node.take_task(TaskType.CLIENT_APP)):
        return False
    with node.working_on(token) as client:
        message, context, _run, _app = pull_task_input(client)
        if message.metadata.message_type == GOODBYE:
            return True
        push_message(client, Message(wrap(answer(unwrap(message))), reply_to=message), context)
        push_task_output(client, None, SubStatus.COMPLETED, "")
    return False


def attend(address: str, certificate: str, key: str, answer: Answer, joined: Callable[[], None], folder: Path) -> bool:
    """Answer until the study is done, which returns True, or the connection is refused or lost."""
    command = ("flower-supernode", f"--superlink={address}", "--max-retries=2")
    files = {"root-certificates": certificate, "auth-supernode-private-key": key}
    with (
        (folder / LOG).open("a", encoding="utf-8", buffering=1) as log,
        started(*command, folder=folder, files=files, output=subprocess.PIPE, log_level="INFO") as node,
        suppress(httpx.HTTPError),
    ):
        assert node.process.stdout
        for line in node.process.stdout:
            log.write(line)
            if JOINED in line:
                joined()
            if RECEIVED in line and _answer_next(node, answer):
                return True
    return False
