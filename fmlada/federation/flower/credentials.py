"""What `federate prepare` writes: the coordinator's folder, and an invitation for each site."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from fmlada._utils.schema import DamagedError, NewerFormatError, Schema, parse
from fmlada.federation.flower import keys
from fmlada.federation.plan import Plan
from fmlada.federation.scales import Scale
from fmlada.intake import Roles

FORMAT_VERSION = 2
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


class _Roles(Schema):
    outcome: str
    kind: Literal["classes", "cutoff", "continuous"]
    features: tuple[str, ...] = Field(min_length=1)
    positive: tuple[str, ...]
    cutoff: float | None
    task: str | None
    subject: str | None
    categorical: tuple[str, ...]
    missing: dict[str, tuple[str, ...]]
    reference: dict[str, str] = Field(default_factory=dict)


class _Plan(Schema):
    """The fields with defaults came with version 2. Version 1 has four more roles, which were always empty."""

    roles: _Roles
    classes: tuple[str, str] | None
    categories: dict[str, Annotated[tuple[str, ...], Field(min_length=2)]] = Field(default_factory=dict)
    scales: dict[str, Scale] = Field(default_factory=dict)


class _Paper(Schema):
    format: str
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        kind = cls.model_fields["format"].default.removeprefix("fmlada ")
        try:
            return parse(path.read_bytes(), cls, FORMAT_VERSION)
        except OSError as error:
            problem = str(error.strerror)
        except DamagedError as error:
            problem = f"it is damaged, or is another kind of file{error}"
        except NewerFormatError as error:
            problem = f"by its format_version it {error}. Upgrade fmlada"
        raise ValueError(f"Cannot read the {kind} “{path}”: {problem}.")

    def write(self, path: Path) -> None:
        write_private(path, self.model_dump_json(indent=2) + "\n")


class Fingerprint(_Paper):
    """Left by a site that has answered in the protocol of fmlada 0.2. A `Release` now holds its own."""

    format: Literal["fmlada record of rows"] = "fmlada record of rows"
    fingerprint: str


class _Agreement(_Paper):
    address: str
    stored_plan: _Plan = Field(alias="plan")
    model_config = ConfigDict(serialize_by_alias=True)

    @field_validator("address")
    @classmethod
    def _is_address(cls, address: str) -> str:
        host_and_port(address)
        return address

    @property
    def plan(self) -> Plan:
        stored = self.stored_plan
        return Plan(Roles(**dict(stored.roles)), stored.classes, stored.categories, stored.scales)


class Invitation(_Agreement):
    format: Literal["fmlada invitation"] = "fmlada invitation"
    site: str
    certificate: str  # The coordinator's.
    key: str  # The site's own, and private.

    @model_validator(mode="after")
    def _has_keys(self) -> Self:
        try:
            keys.public_half(self.key)
            keys.trusting(self.certificate)
        except (OSError, ValueError, TypeError):
            raise DamagedError(": its key or certificate is not valid") from None
        return self

    @property
    def code(self) -> str:
        """Tells this site's part in this study from any other."""
        return hashlib.sha256(keys.public_half(self.key).encode()).hexdigest()[:12]


class StudyFile(_Agreement):
    format: Literal["fmlada study"] = "fmlada study"
    sites: dict[str, str] = Field(min_length=2)  # Their public keys.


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
    agreed: dict[str, Any] = {"address": address, "plan": asdict(plan)}
    invitations, public_keys = {}, {}
    for number, site in enumerate(sites, 1):
        key = keys.site_key()
        name = "-".join([str(number), *re.findall(r"\w+", site.lower()[:40])])
        invitations[site], public_keys[site] = folder / INVITATIONS / f"{name}.json", keys.public_half(key)
        Invitation(site=site, **agreed, certificate=identity.certificate, key=key).write(invitations[site])
    StudyFile(**agreed, sites=public_keys).write(folder / STUDY)
    return invitations
