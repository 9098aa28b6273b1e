"""The `fmlada federate` commands. As elsewhere, each imports its work when it runs."""

import signal
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from fmlada.cli import options
from fmlada.cli.options import correction_options

tell = partial(click.echo, err=True)

_PATH = click.Path(path_type=Path)
_wait = click.option(
    "--wait",
    type=click.IntRange(min=1),
    metavar="SECONDS",
    default=600,
    help="How long a round waits for a site that is slow, restarting or not yet there. Default: 600.",
)


def _policy(command: Any) -> Any:
    """What a site allows."""
    for option in (
        click.option(
            "--min-cell",
            type=click.IntRange(min=1),
            metavar="N",
            default=1,
            help="With --opt-in: add noise after all if fewer than N patients share a category, a class or a gap.",
        ),
        click.option("--opt-in", is_flag=True, help="Send the summary without noise, if the site is large enough."),
        click.option("--delta", type=float, metavar="D", help="The budget's δ. Default and most: 1e-5."),
        click.option(
            "--epsilon",
            type=float,
            metavar="E",
            help="The privacy budget ε for each patient. Lower is more private. Default: 4.",
        ),
    ):
        command = option(command)
    return command


def _agreed(command: Any) -> Any:
    command = click.option(
        "--category",
        "categories",
        metavar="COL VALUE",
        nargs=2,
        multiple=True,
        help="A category of this column; give them all, the reference level first. Repeatable.",
    )(command)
    return click.option(
        "--range",
        "ranges",
        metavar="COL LOW HIGH",
        type=(str, float, float),
        multiple=True,
        help="Where nearly all of this column's values lie. Repeatable.",
    )(command)


def _begin() -> None:
    if not find_spec("flwr"):
        raise click.ClickException(
            "This needs Flower. Install fmlada with its extra; in a clone: pip install '.[federated]'"
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up as on Ctrl-C.


@click.group(invoke_without_command=True)
@click.pass_context
def federate(context: click.Context) -> None:
    """Fit across sites that keep their rows, over Flower."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@federate.command()
@options.study
@_agreed
@options.model
@_policy
@_wait
@options.out("model.json")
def demo(**given: Any) -> None:
    """Run a whole federation on this computer.

    Each task becomes a site, with its own processes and only its own rows. Settings that are not given are tuned.

    \b
      fmlada federate demo visits.csv --task site --label diagnosis --p 1 --lam-ratio 0.1 --out model.json
    """
    _begin()
    from fmlada.cli import federate_work

    federate_work.demo(**given)


@federate.command()
@options.study
@_agreed
@click.option("--site", "sites", metavar="NAME", multiple=True, required=True, help="A site to invite. Repeatable.")
@click.option("--address", metavar="HOST:PORT", required=True, help="Where the sites will reach the coordinator.")
@click.option("--folder", type=_PATH, metavar="FOLDER", required=True, help="A new folder for the study.")
def prepare(**given: Any) -> None:
    """Make a study's certificate, and an invitation for each site.

    The columns come from an example FILE, with rough scales and its common categories. With no file, name them with
    --label, with --positive, --cutoff or --kind continuous, and with each --feature. Sites pay from their budgets for
    any range or category that the plan lacks.

    \b
      fmlada federate prepare example.csv --label diagnosis --positive AD \\
        --site North --site South --address 10.0.0.5:9443 --folder study
    """
    _begin()
    from fmlada.cli import federate_work

    federate_work.prepare(**given)


@federate.command()
@click.argument("folder", type=_PATH)
@options.model
@_wait
@click.option("--listen", metavar="HOST:PORT", help="The address to listen at. Default: the one in the invitations.")
@options.out("model.json")
def coordinate(**given: Any) -> None:
    """Run a prepared study, and save its model.

    Settings that are not given are tuned. If a run stops, the same command resumes it: the sites repeat their releases.

    \b
      fmlada federate coordinate study --out model.json
    """
    _begin()
    from fmlada.cli import federate_work

    federate_work.coordinate(**given)


@federate.command()
@click.argument("invitation_file", metavar="INVITATION", type=_PATH)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_policy
@click.option("--dry-run", is_flag=True, help="Show all that would be sent, and send nothing.")
@click.option("--send-report", is_flag=True, help="Send this site's held-out scores too, without noise.")
@options.people
@click.option("--negative", metavar="VALUE", multiple=True, help="A value that is a control here. Repeatable.")
@click.option("--missing", metavar="COL VALUE", nargs=2, multiple=True, help="A value that means missing. Repeatable.")
@options.allow_loss
@correction_options
@options.text
@click.option(
    "--folder",
    type=_PATH,
    metavar="FOLDER",
    help="For this site's budget, logs and model. Default: beside the invitation.",
)
def site(**given: Any) -> None:
    """Take part in a study with this site's own rows.

    Checks the file first. Then it waits for the coordinator, sends one private summary, and fits its own model.

    \b
      fmlada federate site 1-north.json patients.csv
    """
    _begin()
    from fmlada.cli import federate_site

    federate_site.site(**given)
