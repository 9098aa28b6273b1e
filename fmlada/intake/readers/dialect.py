"""How a file's text is written: its encoding and its decimal mark."""

from dataclasses import dataclass

import chardet

from fmlada.intake.errors import IntakeError, QuestionError

# A table has too few letters to tell code pages apart: offered others, chardet reads µ as Thai and Größe as Chinese.
_CANDIDATES = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Dialect:
    """What the user has said. None is found from the file."""

    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise IntakeError(f"The decimal mark must be a point or a comma, not “{self.decimal}”.")
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise IntakeError(
                f"There is no text encoding “{self.encoding}”. Give one such as utf-8, cp1252 or cp1250."
            ) from None

    def encoding_of(self, sample: bytes) -> str | None:
        """None if the bytes are not text."""
        return (
            self.encoding
            or chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_CANDIDATES)["encoding"]
        )


def encoding_notes(encoding: str) -> list[str]:
    return [] if encoding == "ascii" else [f"read the text as {encoding}."]


def wrong_encoding(name: str, encoding: str | None) -> QuestionError:
    question = f"“{name}” is not {encoding} text throughout. Give its encoding, such as cp1250, or save it as UTF-8."
    return QuestionError(question, "encoding", "--encoding NAME")
