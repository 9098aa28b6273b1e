"""How a message of the protocol sits in a message of Flower's."""

from base64 import b64encode

from flwr.app import ConfigRecord, Message, RecordDict

from fmlada.federation import messages

QUESTION = "query"
GOODBYE = "query.goodbye"  # The study is done. It has no reply.
PIECE = 2**18  # Bytes.


def wrap(data: bytes) -> RecordDict:
    """Each record travels as an object of its own, and Flower rejects an object that takes over 180 s to arrive."""
    starts = range(0, len(data), PIECE)
    return RecordDict(
        {str(at): ConfigRecord({"piece": data[start : start + PIECE]}) for at, start in enumerate(starts)}
    )


def unwrap(message: Message) -> bytes:
    """Nothing, if it holds anything else."""
    records = message.content.config_records if message.has_content() else {}
    pieces = [records[name].get("piece") if name in records else None for name in map(str, range(len(records)))]
    return b"".join(piece for piece in pieces if isinstance(piece, bytes))


def opened(data: bytes) -> messages.Message | None:
    try:
        return messages.Message.from_bytes(data)
    except Exception:  # Bytes from another machine can upset zipfile, NumPy and JSON in many ways.
        return None


def as_header(public_key: str) -> str:
    return b64encode(public_key.encode()).decode()
