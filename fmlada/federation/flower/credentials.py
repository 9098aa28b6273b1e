"""What `federate prepare` writes: the coordinator's folder, and an invitation for each site."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fmlada.federation.flower import keys
from fmlada.federation.plan import Plan

FORMAT_VERSION = 1
STUDY, IDENTITY, INVITATIONS = "study.json", "coordinator.pem", "invitations"


def host_and_port(address: str) -> tuple[str, int]:
    parts = re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9.-]{0,252}):([0-9]{1,5})", address)
    if not parts or not 1 <= int(parts[2]) <= 65535:
        raise ValueError(f"An address is a name or IPv4 address and a port, such as 10.0.0.5:9443; got {address!r}.")
    return parts[1], int(parts[2])


def write_private(path: Path, text: str) -> None:
    """Never replaces a file."""
    with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)


def write_paper(path: Path, kind: str, **fields: Any) -> None:
    paper = {"format": f"fmlada {kind}", "format_version": FORMAT_VERSION, **fields}
    write_private(path, json.dumps(paper, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def reading_paper(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """A fault while taking the paper apart is reported as one in the file."""
    problem = "it is damaged, or is another kind of file"
    try:
        paper = json.loads(path.read_bytes())
        if paper["format"] != f"fmlada {kind}":
            raise KeyError(kind)
        if paper["format_version"] != FORMAT_VERSION:
            problem = "it has another format_version. Install the version of fmlada that wrote it"
            raise KeyError(kind)
        yield paper
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        reason = error.strerror if isinstance(error, OSError) else problem
        raise ValueError(f"Cannot read the {kind} “{path}”: {reason}.") from None


@dataclass(frozen=True)
class Invitation:
    site: str
    address: str
    plan: Plan
    certificate: str  # The coordinator's.
    key: str  # The site's own, and private.

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_paper(path, "invitation") as paper:
            host_and_port(paper["address"])
            keys.public_half(paper["key"])
            keys.trusting(paper["certificate"])
            plan = Plan.from_dict(paper["plan"])
            return cls(str(paper["site"]), paper["address"], plan, paper["certificate"], paper["key"])

    @property
    def code(self) -> str:
        """Tells this site's part in this study from any other."""
        return hashlib.sha256(keys.public_half(self.key).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class StudyFolder:
    path: Path
    address: str
    plan: Plan
    public_keys: dict[str, str]  # By site.

    @classmethod
    def load(cls, path: Path) -> Self:
        with reading_paper(path / STUDY, "study") as paper:
            host_and_port(paper["address"])
            public_keys = {name: str(key) for name, key in paper["sites"].items()}
            return cls(path, paper["address"], Plan.from_dict(paper["plan"]), public_keys)


def prepare(folder: Path, address: str, sites: Sequence[str], plan: Plan) -> dict[str, Path]:
    """Returns each site's invitation, which holds the only copy of its private key."""
    identity = keys.server_identity(host_and_port(address)[0])
    if len(sites) < 2 or len(set(sites)) < len(sites) or not all(name.strip() for name in sites):
        raise ValueError("A federation needs at least two sites, each with a name of its own.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ValueError(f"“{folder}” is in use. A new study needs a new or empty folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / INVITATIONS).mkdir(0o700)
    write_private(folder / IDENTITY, identity.certificate + identity.key)
    agreed = {"address": address, "plan": plan.to_dict()}
    invitations, public_keys = {}, {}
    for number, site in enumerate(sites, 1):
        key = keys.site_key()
        name = "-".join([str(number), *re.findall(r"\w+", site.lower()[:40])])
        invitations[site], public_keys[site] = folder / INVITATIONS / f"{name}.json", keys.public_half(key)
        write_paper(invitations[site], "invitation", site=site, **agreed, certificate=identity.certificate, key=key)
    write_paper(folder / STUDY, "study", **agreed, sites=public_keys)
    return invitations
