"""One patient's risk, on a page that needs no network. It accepts and refuses what `predict` does."""

from typing import Any

import numpy as np

from fmlada.export.equation import Equation, with_overall_rule
from fmlada.export.rendering import TEMPLATES
from fmlada.model import Model


def _measurements(model: Model, equation: Equation) -> list[dict[str, Any]]:
    every = with_overall_rule(model)
    low, high = every.plausible or every.range_from_moments()
    typical, codes = every.alignment.fill, {each.column: each.missing for each in model.encoding.inputs}
    if model.stages:  # Every task scores every row, so they share one range.
        low, high = np.broadcast_to(low.min(axis=0), low.shape), np.broadcast_to(high.max(axis=0), high.shape)
    return [
        {
            "column": each.column,
            "categories": each.categories,
            "logFloor": each.log_floor,
            "coef": each.coef.tolist(),
            "ifMissing": each.if_missing.tolist(),
            "used": (each.used | bool(model.stages)).tolist(),
            "missingCodes": codes[each.column],
            "low": low[:, each.features[0]].tolist(),
            "high": high[:, each.features[0]].tolist(),
            "typical": (np.exp if each.log_floor else np.array)(typical[:, each.features[0]]).tolist(),
        }
        for each in equation.measurements
    ]


def calculator_html(model: Model, embedded: bool = False, site_noun: str = "hospital") -> str:
    """A whole HTML page. One that is `embedded` in another leaves out its heading."""
    if model.classes and not model.calibrated:
        raise ValueError("This model's scores are no log-odds, so they give no risk. Fit it with FMLADACV.")
    equation = Equation.of(model)
    rule = {
        "intercept": equation.intercept.tolist(),
        "measurements": _measurements(model, equation),
        "isRisk": bool(model.classes),
        "outcomes": list(model.tasks)
        if model.stages
        else [model.classes[1] if model.classes else ""] * len(equation.rules),
        "column": model.encoding.outcome,
        "comparison": model.stages and model.classes and f"It counts only this diagnosis and “{model.classes[0]}”.",
        "overall": len(model.tasks) if equation.has_overall else None,
    }
    return TEMPLATES.get_template("calculator.html").render(
        model=model, rule=rule, embedded=embedded, noun="diagnosis" if model.stages else site_noun
    )
