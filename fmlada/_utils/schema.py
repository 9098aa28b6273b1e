"""Stored JSON: every format is a pydantic schema, and all are read here. Opening a file runs no code."""

import json
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, ValidationError

from fmlada._utils.typing import Floats


class Schema(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, frozen=True)


class DamagedError(ValueError):
    """Its text says what is wrong, as a clause, or is empty. It quotes no value, since a file may hold a key."""


class NewerFormatError(ValueError):
    """Its text is a clause such as "is in format 3, and this release reads up to format 2"."""


def _finite(values: Any) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, OverflowError):
        raise ValueError("not numbers") from None
    if not np.isfinite(array).all():
        raise ValueError("not finite")
    return array


Array = Annotated[Floats, PlainValidator(_finite), PlainSerializer(np.ndarray.tolist)]
Stored = TypeVar("Stored", bound=Schema)


def require(holds: object, field: str) -> None:
    """For a schema's own validators."""
    if not holds:
        raise DamagedError(f": “{field}” is not valid")


def parse(data: bytes, schema: type[Stored], newest: int, version_field: str = "format_version") -> Stored:
    try:
        fields = json.loads(data)
        version = fields[version_field]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise DamagedError from None
    require(type(version) is int and version >= 1, version_field)
    if version > newest:
        raise NewerFormatError(f"is in format {version}, and this release reads up to format {newest}")
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if isinstance(own := first.get("ctx", {}).get("error"), DamagedError):
            raise own from None
        field = ".".join(part for part in first["loc"] if isinstance(part, str))
        raise DamagedError(
            f": it lacks “{field}”" if first["type"] == "missing" else f": “{field}” is not valid"
        ) from None
