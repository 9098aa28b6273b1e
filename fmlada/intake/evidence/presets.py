"""What is known of the tables that ADNI, ABIDE, REDCap and FreeSurfer write."""

import re
from dataclasses import dataclass, field
from typing import Any

from fmlada.intake.names import words
from fmlada.intake.tables.table import Table

_NO_NAME = re.compile("(?!)")
# FreeSurfer writes 0 for a region that it did not find, whatever the measure.
FREESURFER_REGION = re.compile(
    r"[lr]h[_.].+[_.](thickness(std)?|area|volume|(mean|gaus)curv|(fold|curv)ind)"
    r"|(Left|Right)[-._](Lateral.Vent|Inf.Lat|Cerebell|Thalamus|Caudate|Putamen|Pallidum|Hippoc|Amygd|Accumb|Ventral).*"
    r"|(wm|ctx)[-._][lr]h[-._].+|CC_(Posterior|Mid_Posterior|Central|Mid_Anterior|Anterior)|Brain.Stem"
)


@dataclass(frozen=True)
class Preset:
    """The roles that a known source's columns have. It applies to a table with all the `signature` columns."""

    source: str
    signature: tuple[str, ...]
    roles: dict[str, str] = field(default_factory=dict)
    meaning: dict[str, Any] = field(default_factory=dict)  # How the outcome in `roles` is read.
    bookkeeping: re.Pattern[str] = _NO_NAME  # Left out of the features.
    diagnostic: re.Pattern[str] = _NO_NAME  # Leaks: the diagnosis is made from these.
    categorical: re.Pattern[str] = _NO_NAME
    missing: tuple[float, ...] = ()


def _adni(signature: tuple[str, ...], outcome: str | None = None, **meaning: Any) -> Preset:
    bookkeeping = words(
        r"^(dx[a-z]*|diagnosis|site|siteid|phase|colprot|origprot|viscode2?|(exam|vis|user)date2?|fldstreng|fsversion"
        r"|imageuid|years|month|m|update stamp|has qc error|dd crf version label|language code)|bl$"
    )
    scores = words(r"cdr|cdrsb|cd(global|memory|orient|judge|commun|home|care|sob)|ldeltotal|^mm[a-z]+\d?")
    roles = {"subject": "RID"} | ({"outcome": outcome} if outcome else {})
    codes = words("^pt(gender|hand|marry|home|ethcat|raccat|plang|tlang)$")
    return Preset("ADNI", ("RID", *signature), roles, meaning, bookkeeping, scores, codes, missing=(-4, -1))


def _redcap(signature: str, **roles: str) -> Preset:
    """An export of labels has the same columns as a raw one, under other headings."""
    bookkeeping = words(r"^redcap|complete( column \d+)?$|timestamp$|^repeat inst(rument|ance)$|^survey identifier$")
    return Preset("REDCap", (signature,), roles, bookkeeping=bookkeeping)


PRESETS = (
    *(_adni((diagnosis,), diagnosis) for diagnosis in ("DX_bl", "DX.bl", "DX")),
    *(_adni(("DIAGNOSIS", key), "DIAGNOSIS", control="1") for key in ("VISCODE", "VISCODE2", "PTID")),
    *(_adni((key,)) for key in ("VISCODE", "VISCODE2")),
    Preset(
        "ABIDE",
        ("SITE_ID", "DX_GROUP"),
        {"outcome": "DX_GROUP", "task": "SITE_ID"},
        {"positive": ("1",)},
        bookkeeping=words("^(x|dsm iv tr|sub in smp)$|^qc"),
        diagnostic=words("^(adi|ados)"),
    ),
    *(_redcap(group, task=group) for group in ("redcap_data_access_group", "Data Access Group")),
    *map(_redcap, ("redcap_event_name", "redcap_repeat_instrument", "record_id", "Complete?")),
)


def preset_of(table: Table) -> Preset:
    return next((each for each in PRESETS if all(map(table.find, each.signature))), Preset("", ()))
