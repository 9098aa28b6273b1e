"""What passes between the coordinator and a site, and the row sets that messages speak of."""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, Self

import numpy as np

FOLDS = 5
# A row set is named by the folds that it leaves out. Those that leave out two tune the model that is scored on one.
ROW_SETS = [left_out for count in range(3) for left_out in combinations(range(FOLDS), count)]
REFUSED = "refused"


@dataclass(frozen=True, eq=False)
class Message:
    kind: str
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)  # Names, counts and reasons, as JSON holds them.

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    @property
    def size(self) -> int:
        """The bytes of its content, without any wrapping."""
        return sum(each.nbytes for each in self.arrays.values()) + len(json.dumps(self.facts)) * bool(self.facts)

    def to_bytes(self) -> bytes:
        buffer, heading = io.BytesIO(), np.array(json.dumps([self.kind, self.facts]).encode())
        np.savez(buffer, heading, **self.arrays)  # type: ignore[arg-type]
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data), allow_pickle=False))
        kind, facts = json.loads(arrays.pop("arr_0").item())
        return cls(kind, arrays, facts)


# One round: a request for each site by name, and every site's reply. It raises ValueError, naming them, if any is lost.
Exchange = Callable[[dict[str, Message]], dict[str, Message]]


def stacked(replies: Mapping[str, Message], name: str) -> np.ndarray:
    """One array of every reply, with the sites along a last axis."""
    return np.stack([reply[name] for reply in replies.values()], axis=-1)
