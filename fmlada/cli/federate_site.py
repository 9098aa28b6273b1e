"""What `federate site` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fmlada.cli.federate import tell
from fmlada.cli.studies import roles_given
from fmlada.federation.flower.credentials import Fingerprint, Invitation
from fmlada.federation.privacy import DELTA, EPSILON, Budget
from fmlada.federation.reading import read_site
from fmlada.federation.site import Policy
from fmlada.federation.site_folder import (
    NOTES,
    SENT,
    SiteFolder,
    allowed_policy,
    budget_in,
    check_same_rows,
    check_unspent,
)


def check_policy(epsilon: float | None, delta: float | None, opt_in: bool, min_cell: int) -> None:
    Budget(EPSILON if epsilon is None else epsilon, DELTA if delta is None else delta)
    if min_cell > 1 and not opt_in:
        raise click.UsageError("--min-cell goes with --opt-in. With noise, cells of any size are protected.")


def site(
    invitation_file: Path, files: Sequence[str], folder: Path | None, dry_run: bool, send_report: bool, **given: Any
) -> None:
    epsilon, delta, opt_in, min_cell = (given.pop(name) for name in ("epsilon", "delta", "opt_in", "min_cell"))
    check_policy(epsilon, delta, opt_in, min_cell)
    invitation = Invitation.read(invitation_file)
    plan = invitation.plan
    data, notes = read_site(files, plan, **roles_given(given))
    if not folder:
        folder = invitation_file.with_name(f"site-{invitation.code}")
        if not any(folder.glob("release-*.json")):
            check_unspent(list(invitation_file.parent.glob("site-*/")), data)
    check_same_rows(folder, data)
    policy = Policy(budget_in(folder, epsilon, delta), opt_in, min_cell)
    if [Fingerprint.read(path) for path in folder.glob("rows-*.json")]:
        policy = Policy(policy.budget)
        notes.append(
            "Warning: this site has answered with fmlada 0.2, whose replies could give patients' rows away. Ask the "
            "coordinator to delete the study's folder “rounds”. From now on it sends nothing without noise."
        )
    policy, remarks = allowed_policy(data, plan, policy)
    notes += remarks if policy.opt_in else [*remarks, f"Each patient's privacy budget is {policy.budget}."]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / NOTES).write_text("".join(f"{note}\n" for note in notes), encoding="utf-8")
    for note in notes:
        tell(note)
    own = SiteFolder(folder, invitation.site, data, plan, policy, tell, send_report)
    if dry_run:
        own.dry_run(click.echo)
        return
    from fmlada.federation.flower.joining import join

    own.finish()  # If an earlier command was stopped just before this.
    tell(f"The rows of {invitation.site} fit the study. All that it sends is listed in {folder / SENT}.")
    join(invitation, own, tell)
    own.finish()
    tell("The study is done.")
