"""A whole federation on this computer, by the commands that a real one uses."""

import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fmlada.federation.flower.credentials import prepare
from fmlada.federation.flower.hosting import hosted
from fmlada.federation.flower.processes import LOOPBACK, ask_to_stop, free_port, running
from fmlada.federation.messages import Exchange
from fmlada.federation.plan import Plan
from fmlada.federation.site_folder import NOTES, REPORT

MOST_SITES = 40  # Each takes about 0.3 GB.
SAID, ERROR = "said.log", "fmlada: error: "


@contextmanager
def _site(invitation: Path, table: bytes, folder: Path, options: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    folder.mkdir()
    (rows := folder / "rows.csv").write_bytes(table)
    command = ["fmlada", "federate", "site", str(invitation), str(rows), f"--folder={folder}", *options]
    with (folder / SAID).open("w") as output, running(*command, output=output) as process:
        yield process


@contextmanager
def on_loopback(
    tables: Mapping[str, bytes], plan: Plan, options: Sequence[str], wait: float, tell: Callable[[str], None]
) -> Iterator[Exchange]:
    """`tables` holds each site's CSV file, and `options` go to every site's command.

    The copies are in a private folder, which is removed at the end.
    """
    if len(tables) > MOST_SITES:
        raise ValueError(f"The demo runs at most {MOST_SITES} sites on one computer; got {len(tables):,}.")
    with TemporaryDirectory(prefix="fmlada-") as temporary, ExitStack() as stack:
        invitations = prepare(Path(temporary), f"{LOOPBACK}:{free_port()}", list(tables), plan)
        folders = {name: invitation.with_suffix("") for name, invitation in invitations.items()}
        sites = {
            name: stack.enter_context(_site(invitations[name], tables[name], folders[name], options)) for name in tables
        }
        for site in sites.values():
            stack.callback(ask_to_stop, site)  # All at once, before each is waited for.

        def check() -> None:
            for name, site in sites.items():
                if site.poll():
                    last = (folders[name] / SAID).read_text(encoding="utf-8").strip().rpartition("\n")[2]
                    reason = last.removeprefix(ERROR) if last.startswith(ERROR) else "It may have run out of memory."
                    raise ValueError(f"The site “{name}” stopped. {reason}")

        with hosted(Path(temporary), wait, tell, check=check) as exchange:
            yield exchange
        for name, folder in folders.items():
            with suppress(subprocess.TimeoutExpired):
                sites[name].wait(wait)  # It is fitting its own model.
            check()
            for path in (path for path in (folder / NOTES, folder / REPORT) if path.exists()):
                for line in path.read_text(encoding="utf-8").splitlines():
                    tell(f"At {name}: {line}")
