"""A site: the only part of the protocol that touches rows. Its answer to a message never depends on earlier ones."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fmlada.alignment import Moments
from fmlada.federation import site_scores
from fmlada.federation.messages import REFUSED, Message
from fmlada.federation.sent_log import write_entry
from fmlada.federation.site_data import PEOPLE_PER_FEATURE, SiteData
from fmlada.federation.site_rows import View
from fmlada.solvers.ridge import local_update


class Refusal(Exception):
    """Its text is sent to the coordinator."""


class Site:
    def __init__(self, site_data: SiteData, opt_in: bool = False, log: Path | None = None) -> None:
        self._holding, self._log, self._cached = site_data, log, View(site_data, np.empty(0, dtype=int))
        self._people = len(np.unique(site_data.subject))
        self._sends_products = opt_in and self._people >= PEOPLE_PER_FEATURE * site_data.X.shape[1]
        self._opt_in = opt_in

    def answer(self, request: Message) -> Message:
        """Never raises, since an exception's text could hold a value."""
        operations: dict[str, Callable[[Message], Message]] = {
            "describe": self._describe,
            "summarise": self._summarise,
            "step": self._step,
            "score": lambda asked: Message("score", site_scores.score(self._view(asked), asked)),
            "assess": lambda asked: Message("assess", site_scores.assess(self._view(asked), asked)),
        }
        try:
            if request.kind not in operations:
                raise Refusal("It does not know that operation.")
            with np.errstate(over="raise"):
                reply = operations[request.kind](request)
        except Refusal as refusal:
            reply = Message(REFUSED, facts={"reason": str(refusal)})
        except Exception as error:
            reply = Message(REFUSED, facts={"reason": f"It could not answer the request ({type(error).__name__})."})
        if self._log:
            write_entry(self._log, reply)
        return reply

    def _view(self, request: Message) -> View:
        if not np.array_equal(request["features"], self._cached.picks):
            self._cached = View(self._holding, request["features"])
        return self._cached

    def _describe(self, _: Message) -> Message:
        site_data = self._holding
        facts = {
            "patients": self._people,
            "rows": len(site_data.y),
            "positive rows": None if site_data.continuous else int(np.sum(site_data.y > 0)),
            "scored": site_data.scored,
            "opted in": self._opt_in,
            "sends products": self._sends_products,
            "features": site_data.columns,
            "codes for missing": site_data.missing,
        }
        return Message("describe", facts=facts)

    def _summarise(self, request: Message) -> Message:
        view = self._view(request)
        sets = [view.row_set(number) for number in request["sets"]]
        arrays = dict(zip(Moments._fields, np.swapaxes([each.moments for each in sets], 0, 1), strict=True))
        for name, field in (("size", "size"), ("label_mean", "label_mean"), ("energy", "yty"), ("pull", "Xty")):
            arrays[name] = np.array([getattr(each, field) for each in sets])
        if request.facts["products"]:
            if not self._sends_products or any(each.size < len(view.picks) for each in sets):
                raise Refusal(f"It sends X'X only if it opted in and has {PEOPLE_PER_FEATURE} patients a feature.")
            arrays["products"] = np.array([each.columns for each in sets])
        return Message("summarise", arrays)

    def _step(self, request: Message) -> Message:
        view, sets, anchors = self._view(request), request["sets"], request["anchors"]
        arrays = {"weights": np.empty(anchors.shape)}
        for number in np.unique(sets):
            rows, runs = view.row_set(number), sets == number
            arrays["weights"][runs] = local_update(
                rows.spectrum, rows.Xty, anchors[runs], request["stiffness"][runs, None]
            )
        if "model" in request.arrays:  # For the record of the run; the solver does not use it.
            y = view.site_data.y
            errors = y - view.scores(0, request["model"]) - (0.0 if view.site_data.continuous else y.mean())
            arrays["squared_error"] = np.array(errors @ errors)
        return Message("step", arrays)
