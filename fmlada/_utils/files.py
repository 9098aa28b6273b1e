"""Write a file whole or not at all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

Place = str | PathLike[str]


@contextmanager
def _draft_beside(path: Place) -> Iterator[Path]:
    """A file to move into place. It is in the same folder, since only a move within one disk is atomic."""
    try:
        target = Path(path).resolve()
        if Path(path).exists() and not target.is_file():
            raise OSError(0, "It is a folder or a device")
        with TemporaryDirectory(prefix=".fmlada-", dir=target.parent) as folder:
            yield Path(folder, target.name)
    except OSError as error:
        raise OSError(f"Cannot write “{path}”: {error.strerror}. Choose another place.") from None


def write_whole(path: Place, data: bytes) -> None:
    with _draft_beside(path) as draft:
        draft.write_bytes(data)
        draft.replace(Path(path).resolve())


def _same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


def check_writable(path: Place, keeping: Iterable[Place]) -> None:
    """Fail now, and not after the long work. `keeping` are the files that must not be replaced."""
    with _draft_beside(path) as draft:
        draft.touch()
    if any(_same(Path(path), Path(other)) for other in keeping):
        raise ValueError(f"Writing “{path}” would replace another file of this command. Choose another name.")
