"""A site with its folder: the releases that it has made, the log of what it sent, and its own model and report."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from fmlada._utils.files import write_whole
from fmlada._utils.text import listed, with_interval
from fmlada.federation import disclosure, exact
from fmlada.federation.coordinator import gather
from fmlada.federation.home import Home
from fmlada.federation.ledger import Ledger
from fmlada.federation.link import Link, Tell
from fmlada.federation.messages import FINISH, REFUSED, Message
from fmlada.federation.plan import Plan
from fmlada.federation.privacy import Budget
from fmlada.federation.record import Grade
from fmlada.federation.site import Policy, Site, inputs_of
from fmlada.federation.site_data import SiteData

NOTES, SENT, MODEL, REPORT, OTHERS = "reading.log", "sent.log", "model.json", "report.txt", "others.npz"
_SMALL_CELL = 3


def allowed_policy(data: SiteData, plan: Plan, wanted: Policy) -> tuple[Policy, list[str]]:
    """The opt-in holds only at a site that is large enough. Otherwise the site takes part with noise."""
    if not wanted.opt_in:
        return wanted, []
    rows, has_classes = data.tidied, bool(plan.classes)
    inputs = exact.own_inputs(rows, plan)
    if reason := rows.too_small(inputs, wanted.min_cell, has_classes):
        return replace(wanted, opt_in=False), [f"This site adds noise in spite of --opt-in: {reason}."]
    notes = ["This site sends its sums without noise, so the privacy guarantee does not cover it."]
    if small := rows.small_cells(inputs, _SMALL_CELL, has_classes):
        notes.append(
            f"Warning: one or two patients stand out in {listed(small)}, and exact sums can give their rows away. "
            f"With --min-cell {_SMALL_CELL}, this site would add noise instead."
        )
    return wanted, notes


def check_same_rows(folder: Path, data: SiteData) -> None:
    if any(each.fingerprint != data.fingerprint for each in Ledger(folder).releases):
        raise ValueError(
            f"This site has made its releases in “{folder}” from other rows. Use the file that you used before: new "
            "releases would spend the same patients' privacy again."
        )


def budget_in(folder: Path, epsilon: float | None, delta: float | None) -> Budget:
    """What is not given stays as it was, so that a restart without the option cannot spend more."""
    releases = Ledger(folder).releases
    earlier = releases[-1].budget if releases else Budget()
    budget = Budget(earlier.epsilon if epsilon is None else epsilon, earlier.delta if delta is None else delta)
    if releases and (budget.epsilon < earlier.epsilon or budget.delta < earlier.delta):
        raise ValueError(f"This site has already made releases with {earlier}, so its budget cannot be lower.")
    return budget


def check_unspent(others: Sequence[Path], data: SiteData) -> None:
    """`others` are the folders of other studies."""
    for folder in others:
        if any(each.fingerprint == data.fingerprint for each in Ledger(folder).releases):
            raise ValueError(
                f"These rows have spent their privacy budget in another study, whose folder is “{folder}”. Give that "
                "as --folder to stay within the same budget. A new --folder starts a second budget, and the two add up."
            )


@dataclass
class SiteFolder:
    path: Path
    name: str
    data: SiteData
    plan: Plan
    policy: Policy
    tell: Tell
    sends_report: bool = False
    _grades: dict[str, Grade] | None = field(default=None, init=False)

    def _in_full(self, request: Message, reply: Message) -> str:
        asks_features = "inputs" in request.facts and reply.kind != REFUSED
        features = [name for each in inputs_of(request) for name in each.features] if asks_features else []
        columns = self.plan.roles.features if "powers" in reply.arrays else self.plan.open_columns
        return disclosure.in_full(request, reply, features, columns)

    def answer(self, request: Message) -> Message:
        """The ledger is read anew each time, in case the command is running twice."""
        check_same_rows(self.path, self.data)
        site = Site(self.data, self.plan, self.policy, Ledger(self.path), on_finish=self._on_finish)
        reply = site.answer(request)
        with (self.path / SENT).open("a", encoding="utf-8") as log:
            log.write(f"\n{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}\n{self._in_full(request, reply)}")
        if reply.kind == REFUSED:
            self.tell(f"Refused a request. {site.error or reply.facts['reason']}")
        return reply

    def _on_finish(self, request: Message) -> dict[str, Any]:
        """By default the fit waits until the connection is closed, so that neither its time nor its errors show."""
        write_whole(self.path / OTHERS, request.to_bytes())
        self._grades = None
        return {name: astuple(grade) for name, grade in self.finish().items()} if self.sends_report else {}

    def finish(self) -> dict[str, Grade]:
        """Write the site's own model and report, if the others' summary has come and that is not done yet."""
        if self._grades is None and (self.path / OTHERS).exists():
            home = Home.of(
                self.name, self.data.tidied, self.plan, Message.from_bytes((self.path / OTHERS).read_bytes())
            )
            home.model().save(self.path / MODEL)
            self._grades = home.grades()
            lines = self._report(self._grades)
            write_whole(self.path / REPORT, "".join(f"{line}\n" for line in lines).encode())
            (self.path / OTHERS).unlink()
            for line in (*lines, f"Wrote this site's own model to {self.path / MODEL}, and the report beside it."):
                self.tell(line)
        return self._grades or {}

    def _report(self, grades: dict[str, Grade]) -> list[str]:
        if len(grades) < 3:
            return ["There are too few patients, or too few of one class, to measure this site's model."]
        metric, gain = self.plan.outcome.score_name, grades["gain"]
        change = with_interval(gain.value, gain.low, gain.high, signed=True)
        verdict = "It helps" if gain.low > 0 else "It does harm" if gain.high < 0 else "That could be chance"
        return [
            f"Held-out {metric} alone: {grades['alone']}. With the other sites: {grades['together']}.",
            f"Joining changes it by {change}. {verdict}. Intervals are 95%.",
            "These figures were sent to the coordinator." if self.sends_report else "These figures were not sent.",
        ]

    def dry_run(self, show: Callable[[str], None]) -> None:
        """Play the coordinator here, and show every reply."""
        site = Site(self.data, self.plan, self.policy, Ledger(self.path, dry_run=True))

        def exchange(requests: dict[str, Message]) -> dict[str, Message]:
            reply = site.answer(request := requests[self.name])
            show(self._in_full(request, reply))
            return {self.name: reply}

        gather(Link(exchange, [self.name], lambda _: None), self.plan)
        exchange({self.name: Message(FINISH)})
        show(disclosure.sentence(site.sent))
        if self.sends_report:
            report = "; ".join(disclosure.MEANINGS[name] for name in ("alone", "together", "gain"))
            show(f"Because of --send-report, it also sends these at the end, without noise: {report}.")
        show(
            "Nothing was sent. Where the coordinator asks the same, a real run sends these very numbers. What it asks "
            "also depends on the other sites: it may add or drop the sums of products, or refine ranges and categories "
            "that the plan leaves open. Those parts are then drawn anew, within the same budget."
        )
