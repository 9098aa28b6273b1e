"""How a message of the protocol sits in a message of Flower's."""

from base64 import b64encode

from flwr.app import ConfigRecord, Message, RecordDict

from fmlada.federation import messages

QUESTION = "query"
GOODBYE = "query.goodbye"  # The study is done. It has no reply.


def wrap(data: bytes) -> RecordDict:
    return RecordDict({"fmlada": ConfigRecord({"message": data})})


def unwrap(message: Message) -> bytes:
    """Nothing, if it holds anything else."""
    record = message.content.config_records.get("fmlada") if message.has_content() else None
    data = record.get("message") if record else None
    return data if isinstance(data, bytes) else b""


def opened(data: bytes) -> messages.Message | None:
    try:
        return messages.Message.from_bytes(data)
    except Exception:  # Bytes from another machine can upset zipfile, NumPy and JSON in many ways.
        return None


def as_header(public_key: str) -> str:
    return b64encode(public_key.encode()).decode()
