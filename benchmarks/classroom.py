"""30 students, each moving a slider once a second: how long the server takes, and its memory.

A move is what a browser sends: positions to the drag route, then the release, which reruns the page. The students are
scripts that speak Streamlit's protocol, on the same cores as the server. Reading its memory needs Linux.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from fmlada.home import HOME

sys.path.append(str(HOME / "tests" / "browser"))
from driver import started

STUDENTS, SECONDS = 30, 15
P = [f"{p / 100}" for p in range(5, 101)]
EXPLORE = {
    "p": P,
    "lam_ratio": [f"{ratio:.2g}" for ratio in np.geomspace(0.001, 1, 121)],
    "sharing": [f"{sharing / 100}" for sharing in range(100)],
}


class Exercise(NamedTuple):
    name: str
    page: str
    query: str
    sliders: dict[str, list[str]]
    positions: int  # Sent before each release.


EXERCISES = (
    Exercise("Learn's last step, a click", "learn", "step=together", {"exponent": P}, 1),
    Exercise("Explore, a click", "", "", EXPLORE, 1),
    Exercise("Explore, a short drag", "", "", EXPLORE, 3),
)


async def rerun(socket: ClientConnection, asked: BackMsg) -> tuple[str, str]:
    """Run the page to its end. Return the id and the token of the component that commits moves."""
    await socket.send(asked.SerializeToString())
    while not (message := ForwardMsg.FromString(await socket.recv())).HasField("script_finished"):
        element = message.delta.new_element
        assert not element.HasField("exception"), element.exception.message
        if message.HasField("page_info_changed"):
            asked.rerun_script.query_string = message.page_info_changed.query_string
        if element.bidi_component.component_name == "fmlada_follow":
            follow = element.bidi_component
    return follow.id, json.loads(follow.json)["token"]


def drag(http: HTTPConnection, token: str, values: dict[str, str]) -> None:
    http.request("POST", "/fmlada/follow", json.dumps({"token": token, "values": values}).encode())
    with http.getresponse() as response:
        assert response.status == 200
        response.read()


async def student(host: str, exercise: Exercise, seed: int, seconds: int, times: dict[str, list[float]]) -> None:
    rng, asked, http = random.Random(seed), BackMsg(), HTTPConnection(host)
    asked.rerun_script.page_name, asked.rerun_script.query_string = exercise.page, exercise.query
    async with connect(f"ws://{host}/_stcore/stream", proxy=None, max_size=None) as socket:
        widget, token = await rerun(socket, asked)
        state, begin = asked.rerun_script.widget_states.widgets.add(id=widget), time.monotonic() + 1 + rng.random()
        for second in range(seconds):
            await asyncio.sleep(begin + second - time.monotonic())
            key = rng.choice(list(exercise.sliders))
            for value in rng.sample(exercise.sliders[key], exercise.positions):
                start = time.monotonic()
                await asyncio.to_thread(drag, http, token, {key: value})
                times["drag"].append(time.monotonic() - start)
            move = {"token": token, "values": {key: value}, "number": second + 1}
            state.json_value, start = json.dumps({"move": move}), time.monotonic()
            await rerun(socket, asked)
            times["release"].append(time.monotonic() - start)


def megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024


async def lesson(host: str, pid: int, exercise: Exercise) -> None:
    await student(host, exercise, 0, 1, defaultdict(list))  # The lecturer has opened it before.
    times, before = defaultdict(list), megabytes(pid)
    await asyncio.gather(*(student(host, exercise, seed, SECONDS, times) for seed in range(STUDENTS)))
    waits = (" / ".join(f"{1000 * t:.0f}" for t in np.percentile(each, [50, 95])) for each in times.values())
    print(f"| {exercise.name} | {' | '.join(waits)} | {before} / {megabytes(pid)} |", flush=True)


if __name__ == "__main__":
    print("| move | a position, median / p95 ms | the release | MB, before / after |\n|---|--:|--:|--:|")
    with started("-m", "fmlada", "--port", stdout=subprocess.DEVNULL) as (address, server):
        for exercise in EXERCISES:
            asyncio.run(lesson(urlsplit(address).netloc, server.pid, exercise))
