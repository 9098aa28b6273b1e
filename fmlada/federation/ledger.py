"""What a site has released, and what that cost. A release is on disk before it is sent, and is never drawn again."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat

from fmlada._utils.schema import Array, DamagedError, NewerFormatError, Schema, parse
from fmlada.federation.messages import Message
from fmlada.federation.privacy import Budget

FORMAT_VERSION = 1


class Release(Schema):
    format: Literal["fmlada release"] = "fmlada release"
    format_version: int = FORMAT_VERSION
    fingerprint: str  # Of the rows.
    request: str  # A digest of what was asked.
    budget: Budget  # The site's, at the time.
    kind: str
    rho: NonNegativeFloat  # 0 if it has no noise.
    delta: NonNegativeFloat
    arrays: dict[str, Array]
    facts: dict[str, Any]

    @property
    def message(self) -> Message:
        return Message(self.kind, {name: np.array(values) for name, values in self.arrays.items()}, self.facts)


def _read(path: Path) -> Release:
    try:
        return parse(path.read_bytes(), Release, FORMAT_VERSION)
    except DamagedError as error:
        raise ValueError(f"“{path}” is damaged{error}. It records what this site has spent: restore it.") from None
    except NewerFormatError as error:
        raise ValueError(f"“{path}” {error}. Upgrade fmlada.") from None


def _write_new(path: Path, release: Release) -> None:
    """Whole or not at all. It fails if the file exists, so two commands cannot spend the same part of a budget."""
    with TemporaryDirectory(prefix=".fmlada-", dir=path.parent) as folder:
        with open(draft := Path(folder, path.name), "wb") as file:
            file.write(release.model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        os.link(draft, path)


class Ledger:
    """With no `folder` it lasts as long as the process. In a `dry_run` new releases are only drafts: a real run sends
    the very same numbers if nothing has changed since, and otherwise they cost nothing."""

    def __init__(self, folder: Path | None = None, dry_run: bool = False) -> None:
        self._folder, self._dry_run = folder, dry_run
        self.releases = [_read(path) for path in sorted(folder.glob("release-*.json"))] if folder else []

    def draft(self, key: str) -> Release | None:
        path = self._folder and self._folder / f"draft-{key}.json"
        return _read(path) if path and path.exists() else None

    def add(self, release: Release, key: str) -> None:
        if self._folder and not self._dry_run:
            _write_new(self._folder / f"release-{len(self.releases) + 1:03}.json", release)
            (self._folder / f"draft-{key}.json").unlink(missing_ok=True)
        elif self._folder and not self.draft(key):
            _write_new(self._folder / f"draft-{key}.json", release)
        self.releases.append(release)
