"""A whole federation on this computer, by the commands that a real one uses."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fmlada.federation.flower.hosting import hosted
from fmlada.federation.flower.joining import NOTES
from fmlada.federation.flower.papers import StudyFolder, prepare
from fmlada.federation.flower.processes import LOOPBACK, ask_to_stop, free_port, last_line, running
from fmlada.federation.messages import Exchange
from fmlada.federation.plan import Plan

MOST_SITES = 40  # Each takes about 0.4 GB.


@contextmanager
def on_loopback(
    tables: Mapping[str, bytes], plan: Plan, opt_in: bool, wait: float, tell: Callable[[str], None]
) -> Iterator[Exchange]:
    """`tables` holds each site's CSV file. The copies are in a private folder, which is removed at the end."""
    if len(tables) > MOST_SITES:
        raise ValueError(f"The demo runs at most {MOST_SITES} sites on one computer; got {len(tables):,}.")
    with TemporaryDirectory(prefix="fmlada-") as temporary, ExitStack() as stack:
        folder = Path(temporary)
        invitations = prepare(folder, f"{LOOPBACK}:{free_port()}", list(tables), plan)
        sites: dict[str, subprocess.Popen[str]] = {}
        for name, invitation in invitations.items():
            (rows := invitation.with_suffix(".csv")).write_bytes(tables[name])
            command = [
                "fmlada",
                "federate",
                "site",
                str(invitation),
                str(rows),
                f"--folder={invitation.with_suffix('')}",
            ]
            command += ["--opt-in"] * opt_in
            output = stack.enter_context(invitation.with_suffix(".log").open("w"))
            sites[name] = stack.enter_context(running(*command, output=output))
        for site in sites.values():
            stack.callback(ask_to_stop, site)  # All at once, before each is waited for.

        def check() -> None:
            for name, site in sites.items():
                if site.poll():
                    said = last_line(invitations[name].with_suffix(".log")).removeprefix("fmlada: error: ")
                    raise ValueError(f"The site {name} stopped. {said}")

        with hosted(StudyFolder.load(folder), wait, tell, check=check) as exchange:
            yield exchange
        for name, invitation in invitations.items():
            tell(f"{name}: {' '.join((invitation.with_suffix('') / NOTES).read_text(encoding='utf-8').splitlines())}")
