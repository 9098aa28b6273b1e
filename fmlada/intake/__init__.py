"""From a researcher's own files to a `Study`: `read_files`, then `propose_roles`, then `build`. `load` does all."""

from fmlada.intake.building import Intake, build, load
from fmlada.intake.encoding import Encoded, Encoding
from fmlada.intake.errors import IntakeError, QuestionError
from fmlada.intake.evidence.proposing import propose_roles
from fmlada.intake.readers.files import read_files
from fmlada.intake.roles import Roles
from fmlada.intake.tables.corrections import Corrections
from fmlada.intake.tables.merge import combine
from fmlada.intake.tables.table import Table

__all__ = [
    "Corrections",
    "Encoded",
    "Encoding",
    "Intake",
    "IntakeError",
    "QuestionError",
    "Roles",
    "Table",
    "build",
    "combine",
    "load",
    "propose_roles",
    "read_files",
]
