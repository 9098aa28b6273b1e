"""What columns and values are usually called, in general and in ADNI, ABIDE, FreeSurfer and REDCap tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from fmlada.intake.table import Table

_BREAKS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def _words(pattern: str) -> re.Pattern[str]:
    """Matches whole words of a name that has been through `spaced`."""
    return re.compile(rf"(?:^| )(?:{pattern})(?: |$)")


def spaced(name: str) -> str:
    """`PatientID` and `patient_id` both become `patient id`."""
    return _BREAKS.sub(" ", name).strip().casefold()


def named(names: Iterable[str], *patterns: re.Pattern[str]) -> list[str]:
    """The names that match, those of the first pattern first."""
    words = {name: spaced(name) for name in names}
    return list(dict.fromkeys(name for pattern in patterns for name in words if pattern.search(words[name])))


OUTCOME = (
    _words("^(label|outcome|target|diagnosis|dx)$"),
    _words("^(class|y)$"),
    _words("label|outcome|target|diagnosis|dx"),
    _words("^(status|disease|case|response|group|stage)$"),
)
TASK = (_words("^task$"), _words("^(study )?(site|cent(re|er)|hospital|clinic|cohort|study|dataset)( id| name)?$"))
SUBJECT = _words("^(subject|subj|sub|patient|pat|participant|person|record|study) ?(id|no|number|code)?$|^(r|pt|p)?id$")
ID = _words("(id|uid|ptid|rid|mrn|ssn|seqn)$|^(index|unnamed( \\d+)+|index level \\d+)$")
VISIT = _words("^(viscode2?|visit|redcap event name|session|timepoint)$")
PERSONAL = _words(
    "^name$|(first|last|full|given|family|patient|middle) ?name|surname|initials|dob|birth ?date|date of birth|e ?mail"
    "|(tele)?phone|address|post ?code|zip( code)?$|comments?$|remarks?$|notes?"
)
DATE = _words("date")
DAY = _words("day|dt|dat|datum|when|seen|visit(ed)?|exam|scan(ned)?|admi(ssion|tted)|discharged?|enrol+(ed|ment)")
DIAGNOSIS = _words("dx|diagnosis|dxchange")
POSITIVE = _words("^(yes|y|true|positive|pos|case|patient|p|disease|diseased|sick|ill|impaired|ad)$")
CONTROL = _words("^(no|n|false|negative|neg|controls?|healthy|h|hc|normal|cn|nc|nl|none|minimal|absent)$")
# Of just two classes, the one that lacks something: `No disease`, `Nondemented`, `Benign`.
LACKING = _words("no|not|non[a-z]*|without|never|negative|controls?|healthy|normal|benign|unaffected|alive|survived")
UNKNOWN = _words(
    "^(unknown|unk|not (known|done|assessed|available)|pending|unclear|uncertain|(un|in)determin(ed|ate))$"
)
_NO_NAME = re.compile("(?!)")
FREESURFER_ID = re.compile(r"Measure:\w+|[lr]h\.[\w.]+\.(thickness|area|volume|meancurv)")


@dataclass(frozen=True)
class Preset:
    """The roles that a known source's columns have. It applies to a table with all the `signature` columns."""

    source: str
    signature: tuple[str, ...]
    roles: dict[str, str] = field(default_factory=dict)
    positive: tuple[str, ...] = ()
    bookkeeping: re.Pattern[str] = _NO_NAME  # Left out of the features.
    diagnostic: re.Pattern[str] = _NO_NAME  # Leaks: the diagnosis is made from these.
    missing: tuple[float, ...] = ()


_ADNI_BOOKKEEPING = _words(
    "^(dx|dxchange|site|colprot|origprot|viscode|examdate|fldstreng|fsversion|imageuid|years|month|m|update stamp)|bl$"
)
_ADNI_SCORES = _words("cdr|cdrsb|cdglobal|mmse|mmscore|ldeltotal")
_REDCAP_BOOKKEEPING = _words("^redcap|complete$|timestamp$")
PRESETS = (
    *(
        Preset(
            "ADNI",
            ("RID", diagnosis),
            {"outcome": diagnosis, "subject": "RID"},
            bookkeeping=_ADNI_BOOKKEEPING,
            diagnostic=_ADNI_SCORES,
            missing=(-4, -1),
        )
        for diagnosis in ("DX_bl", "DX.bl", "DX")
    ),
    Preset(
        "ABIDE",
        ("SITE_ID", "DX_GROUP"),
        {"outcome": "DX_GROUP", "task": "SITE_ID"},
        positive=("1",),
        bookkeeping=_words("^(x|dsm iv tr|sub in smp)$|^qc"),
        diagnostic=_words("^(adi|ados)"),
    ),
    Preset("REDCap", ("redcap_data_access_group",), {"task": "redcap_data_access_group"}, (), _REDCAP_BOOKKEEPING),
    Preset("REDCap", ("redcap_event_name",), bookkeeping=_REDCAP_BOOKKEEPING),
    Preset("REDCap", ("record_id",), bookkeeping=_REDCAP_BOOKKEEPING),
)


def preset_of(table: Table) -> Preset:
    return next((each for each in PRESETS if all(map(table.find, each.signature))), Preset("", ()))


def is_freesurfer(table: Table) -> bool:
    return bool(FREESURFER_ID.fullmatch(next(iter(table.columns))))
