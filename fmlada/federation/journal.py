"""Resuming a run. The coordinator is deterministic, so its stored replies are all the state that there is."""

import hashlib
from itertools import count
from pathlib import Path

import numpy as np

from fmlada._utils.files import write_whole
from fmlada.federation.messages import REFUSED, Exchange, Message


def journalled(exchange: Exchange, folder: Path) -> Exchange:
    """An exchange that stores each round in `folder`, and answers from there if it is asked the same again."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    numbers = count(1)

    def replaying(requests: dict[str, Message]) -> dict[str, Message]:
        if any(asked.kind == "describe" for asked in requests.values()):
            return exchange(requests)  # Every site must be there, and may have changed its mind about the opt-in.
        digest = hashlib.sha256(b"".join(site.encode() + asked.to_bytes() for site, asked in requests.items()))
        path = folder / f"{next(numbers):04}-{digest.hexdigest()[:16]}.npz"
        if not path.exists():
            replies = exchange(requests)
            if any(reply.kind == REFUSED for reply in replies.values()):  # Its cause may pass.
                return replies
            packed = [np.frombuffer(replies[site].to_bytes(), np.uint8) for site in requests]
            write_whole(path, Message("", {str(m): each for m, each in enumerate(packed)}).to_bytes())
        stored = Message.from_bytes(path.read_bytes())
        return {site: Message.from_bytes(stored[str(m)].tobytes()) for m, site in enumerate(requests)}

    return replaying
