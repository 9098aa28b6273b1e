"""A site: the only part of the protocol that touches rows, and the only source of what leaves.

Without the opt-in, a reply depends on the rows only through `Noise` and `common_names`. Whether a request is refused,
and why, depends only on the requests and the budget.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from fmlada._utils.typing import Floats
from fmlada.alignment import moments_of
from fmlada.federation import exact, summary, survey
from fmlada.federation.ledger import Ledger, Release
from fmlada.federation.messages import COUNT, FINISH, MOMENTS, NAMES, REFUSED, SHAPES, SPREADS, SUMMARY, Message
from fmlada.federation.plan import Plan
from fmlada.federation.privacy import Budget, Noise, common_names, noise_sd, secure_noise
from fmlada.federation.scales import Scale
from fmlada.federation.site_data import SiteData
from fmlada.intake.encoding import Input

# Shares of the budget. The summary gets all that is left.
_PATIENTS, _MAGNITUDES, _NAMES, _SPREADS = 0.03, 0.15, 0.2, 0.1
_LEAST_LEFT = 0.01
MOST_FEATURES, MOST_FOR_PRODUCTS = 3000, 550
_INPUTS = TypeAdapter(list[Input])


class RefusalError(Exception):
    """Its text is sent to the coordinator."""


@dataclass(frozen=True)
class Policy:
    """What the site allows. No message can change it."""

    budget: Budget = Budget()  # noqa: RUF009 (it is frozen)
    opt_in: bool = False
    min_cell: int = 1


def inputs_of(request: Message) -> list[Input]:
    inputs = _INPUTS.validate_python(request.facts["inputs"])
    if not 0 < sum(len(each.features) for each in inputs) <= MOST_FEATURES:
        raise RefusalError(f"It summarises at most {MOST_FEATURES:,} features.")
    return inputs


def _scales(request: Message, rows: int) -> Floats:
    return np.array([list(vars(Scale(*row)).values()) for row in request["scales"].tolist()], float).reshape(rows, 3)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Site:
    def __init__(
        self,
        data: SiteData,
        plan: Plan,
        policy: Policy,
        ledger: Ledger | None = None,
        noise: Noise = secure_noise,
        on_finish: Callable[[Message], dict[str, Any]] = lambda _: {},
    ) -> None:
        """`on_finish` is handed the others' summary, and returns what the site has chosen to say of its results."""
        self.data, self.plan, self._policy, self._noise, self._on_finish = data, plan, policy, noise, on_finish
        self._ledger, self._budget = ledger or Ledger(), policy.budget
        self.finish_request: Message | None = None
        self.error: Exception | None = None  # The last one, for the site's own staff.
        self.sent: list[Message] = []

    def answer(self, request: Message) -> Message:
        """Never raises, since an exception's text could hold a value."""
        try:
            if request.kind == FINISH:
                self.finish_request = request
                reply = Message(FINISH, facts=self._on_finish(request))
            else:
                reply = self._release(request).message
        except RefusalError as refusal:
            reply = Message(REFUSED, facts={"reason": str(refusal)})
        except Exception as error:
            self.error = error
            reply = Message(REFUSED, facts={"reason": "It could not answer. Its own screen says why."})
        self.sent.append(reply)
        return reply

    def _release(self, request: Message) -> Release:
        is_exact = self._policy.opt_in and request.kind in (SHAPES, MOMENTS, SUMMARY)
        arrays = {name: values.tolist() for name, values in request.arrays.items()}
        asked = _digest(request.kind, request.facts, arrays, is_exact)
        release = next((each for each in self._ledger.releases if each.request == asked), None)
        if not release:
            rho, delta = (0.0, 0.0) if is_exact else self._cost(request.kind)
            key = _digest(asked, self.data.fingerprint, rho, delta, self._policy.min_cell)
            if not (release := self._ledger.draft(key)):
                reply = self._exact(request) if is_exact else self._noisy(request, rho, delta)
                cost: dict[str, Any] = {"budget": self._budget, "rho": rho, "delta": delta}
                release = Release(fingerprint=self.data.fingerprint, request=asked, **cost, **vars(reply))
            self._check_first(release)
            self._ledger.add(release, key)
        if request.kind == COUNT:  # The site may since have changed its mind, which costs nothing to say.
            terms = {"budget": asdict(self._budget), "opted in": self._policy.opt_in}
            return release.model_copy(update={"facts": release.facts | terms})
        return release

    def _check_first(self, release: Release) -> None:
        if not release.rho and any(each.kind == release.kind and not each.rho for each in self._ledger.releases):
            raise RefusalError("It sends its sums without noise only once, and has sent them for other settings.")

    def _cost(self, kind: str) -> tuple[float, float]:
        total, releases = self._budget.rho, self._ledger.releases
        left = total - sum(each.rho for each in releases)
        count = _PATIENTS + (_MAGNITUDES if self.plan.open_columns else 0.0)
        costs = {COUNT: count * total, NAMES: _NAMES * total, SPREADS: _SPREADS * total, SUMMARY: left}
        if kind not in costs:
            raise RefusalError("It does not answer that kind of request.")
        delta = self._budget.names_delta if kind == NAMES else 0.0
        is_over = delta + sum(each.delta for each in releases) > self._budget.names_delta
        if left < max(costs[kind], _LEAST_LEFT * total) or is_over:
            raise RefusalError(f"Its privacy budget ({self._budget}) is spent, so it only repeats what it has sent.")
        return costs[kind], delta

    def _with_noise(self, kind: str, parts: dict[str, tuple[Floats, float, float]]) -> Message:
        """Each part is its sums, their bound, and the ρ to spend on them."""
        noise = {name: noise_sd(bound, rho) for name, (_, bound, rho) in parts.items()}
        return Message(kind, {name: np.asarray(self._noise(*part)) for name, part in parts.items()}, {"noise": noise})

    def _noisy(self, request: Message, rho: float, delta: float) -> Message:
        rows, kind, has_classes = self.data.as_written, request.kind, bool(self.plan.classes)
        if kind == COUNT:
            parts = {"patients": (np.array(float(len(rows.first_rows))), 1.0, _PATIENTS * self._budget.rho)}
            if columns := self.plan.open_columns:
                parts["magnitudes"] = survey.magnitudes(rows, columns), len(columns) ** 0.5, rho - parts["patients"][2]
            return self._with_noise(kind, parts)
        if kind == SUMMARY:
            X = rows.matrix(inputs_of(request))
            features = X.shape[1]
            products = bool(request.facts["products"]) and features <= MOST_FOR_PRODUCTS
            sums = summary.bounded_sums(X, rows.y, rows.patient, _scales(request, features + 1), has_classes, products)
            bounds = summary.bounds(features, has_classes, products)
            shares = summary.shares(bounds)
            return self._with_noise(kind, {name: (sums[name], bounds[name], rho * shares[name]) for name in bounds})
        columns = request.facts["columns"]
        if not columns or len(set(columns)) < len(columns) or not set(columns) <= set(self.plan.open_columns):
            raise RefusalError("It describes only the columns that the plan leaves open.")
        if kind == NAMES:
            names = common_names(survey.name_counts(rows, columns), len(columns), rho, delta)
            return Message(kind, facts={"categories": names})
        counts = survey.spreads(rows, columns, _scales(request, len(columns)))
        return self._with_noise(kind, {"spreads": (counts, len(columns) ** 0.5, rho)})

    def _exact(self, request: Message) -> Message:
        rows = self.data.tidied
        inputs = exact.own_inputs(rows, self.plan) if request.kind == SHAPES else inputs_of(request)
        if rows.too_small(inputs, self._policy.min_cell, bool(self.plan.classes)):
            raise RefusalError("It is too small to send these sums without noise. It can join without --opt-in.")
        if request.kind == SHAPES:
            return exact.shapes(rows, self.plan)
        X = rows.matrix(inputs)
        if request.kind == MOMENTS:
            return Message(MOMENTS, {"moments": np.array(moments_of(X, rows.patient, None, request["log_floor"]))})
        return Message(SUMMARY, summary.exact_sums(X, rows.y, _scales(request, X.shape[1] + 1)))
