"""What each kept measurement does, and how steadily it was chosen."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fmlada._utils.text import with_interval
from fmlada._utils.typing import Bools, Floats
from fmlada.data.study import Study
from fmlada.export.equation import Equation, Measurement, is_flag
from fmlada.export.tables import Captioned, site_noun
from fmlada.metrics.intervals import Z
from fmlada.metrics.regression import regression
from fmlada.model import Model
from fmlada.model_selection.nested import HeldOut

_MOST_REFITTED_TERMS = 200


def _contrasts(study: Study, each: Measurement) -> list[tuple[str, float]]:
    """For each term, what its effect compares, and by how much the term then changes."""
    if each.categories:
        return [(f"{each.column}: {name} against {each.categories[0]}", 1.0) for name in each.categories[1:]]
    if each.log_floor:
        return [(f"{each.column}, per doubling", np.log(2))]
    if is_flag(values := study.X[:, each.features[0]]):
        return [(f"{each.column}: 1 against 0", 1.0)]
    step = 10.0 ** round(np.log10(np.nanstd(values) or 1.0))
    step = step if np.nansum(values % 1) else max(step, 1.0)
    return [(f"{each.column}, per {step:g}", step)]


def _refitted(study: Study, terms: Floats, rows: Bools) -> tuple[Floats, Floats]:
    if not 0 < terms.shape[1] <= min(_MOST_REFITTED_TERMS, rows.sum() // 2):
        return np.full(terms.shape[1], np.nan), np.full(terms.shape[1], np.nan)
    y = study.y[rows] > 0 if study.classes else study.y[rows]
    return regression(terms[rows], y.astype(float), study.task[rows], study.subject[rows], bool(study.classes))


def effects(study: Study, model: Model, equation: Equation) -> Captioned:
    """The model's odds ratios or differences, beside those of an ordinary regression on the same terms."""
    measurements, alignment = equation.measurements, model.alignment
    contrasts = [contrast for each in measurements for contrast in _contrasts(study, each)]
    steps = np.array([step for _, step in contrasts])
    coef = np.hstack([np.empty((len(equation.rules), 0)), *(each.coef for each in measurements)]) * steps
    unscaled = replace(alignment, centre=0 * alignment.centre, spread=np.ones_like(alignment.spread), mixing=None)
    features = [at for each in measurements for at in each.features[len(each.features) - len(each.terms) :]]
    terms = unscaled.apply_by_task(study.X, study.task)[:, features]
    link, name = (np.exp, "Odds ratio") if study.classes else (np.positive, "Difference")
    places = 2 if study.classes else max(0, 2 - int(np.floor(np.log10(np.std(study.y)))))
    noun, parts = site_noun(study), []
    for rule in equation.main_rules:
        weights, errors = _refitted(study, terms, (study.task == rule) | equation.has_overall)
        ends = link(steps[:, None] * (weights[:, None] + Z * np.outer(errors, [0, -1, 1])))
        part = {"Task": equation.rules[rule]} if len(equation.main_rules) > 1 else {}
        columns = {"Term": [words for words, _ in contrasts], name: [f"{x:z.{places}f}" for x in link(coef[rule])]}
        if equation.has_overall:
            used = np.array([each.used[:-1] for each in measurements for _ in each.terms])
            own = (link(row[where]) for row, where in zip(coef[:-1].T, used, strict=True))
            columns[f"Range over {noun}s"] = [f"{x.min():z.{places}f} to {x.max():z.{places}f}" for x in own]
        columns["Ordinary refit (95% interval)"] = [with_interval(*each, places=places) for each in ends]
        parts.append(pd.DataFrame({**part, **columns}))
    caption = (
        f"{name}s in the final model{'’s overall rule' if equation.has_overall else ''}, each adjusted for the others. "
        f"They are shrunk, and have no interval of their own. The refit is an unpenalised "
        f"{'logistic' if study.classes else 'linear'} regression on the same terms, with an intercept for each {noun}. "
        "Its intervals leave out that these rows chose the terms, and that missing values were filled in. So they are "
        "too narrow, the refit's effects tend to be too large, and neither is a test of significance."
    )
    return Captioned(pd.concat(parts, ignore_index=True), caption, 200)


def selection(study: Study, model: Model, held_out: HeldOut) -> Captioned | None:
    if held_out.kept is None:
        return None
    kept = np.vstack([np.asarray(each.kept) for each in (held_out, *held_out.repeats)])
    times, sizes, final = kept.sum(axis=0), kept.sum(axis=1), np.isin(study.measurements, model.kept)
    forced = model.settings.get("force", ())
    table = pd.DataFrame(
        [
            (name, "forced" if name in forced else "yes" if final[at] else "no", f"{times[at]} of {len(kept)}")
            for at in np.lexsort((~final, -times))
            if final[at] or times[at]
            for name in [study.measurements[at]]
        ],
        columns=["Measurement", "In the final model", "Folds that chose it"],
    )
    size = f"{sizes.min()} to {sizes.max()}" if np.ptp(sizes) else str(sizes[0])
    caption = (
        f"How often each measurement was chosen in the outer folds, whose models kept {size}. Any two folds share "
        "most of their training rows, so a new study would agree less. Those never chosen are left out."
    )
    return Captioned(table, caption)
