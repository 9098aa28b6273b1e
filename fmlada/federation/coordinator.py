"""A whole study, as the coordinator runs it. Given the same replies, it asks the same and makes the same model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fmlada.arrays import Bools, Floats
from fmlada.evaluation.metrics import chance_level, score_name
from fmlada.export.predictor import Predictor
from fmlada.federation.agreement import Agreement, agree
from fmlada.federation.judging import Scores, assess
from fmlada.federation.link import Link, Tell
from fmlada.federation.lockstep import Lockstep
from fmlada.federation.messages import FOLDS, ROW_SETS, Exchange
from fmlada.federation.outline import Outline, outline_of
from fmlada.federation.plan import Plan
from fmlada.federation.record import Record
from fmlada.intake.errors import counted, listed
from fmlada.settings import check_choice
from fmlada.tuning.calibration import prevalence_of
from fmlada.tuning.choice import SELECTIONS, choice_of
from fmlada.tuning.grid import WHOLE_GRID, Grid

MOST_NUMBERS = 5_000_000  # In one message.


@dataclass(frozen=True, eq=False)
class Outcome:
    predictor: Predictor
    record: Record


def _outlines(link: Link, agreement: Agreement, grid: Grid, continuous: bool) -> list[Outline]:
    sets = len(ROW_SETS) if len(grid.settings) + grid.dense > 1 else 1 + FOLDS  # Only a choice needs nested folds.
    features = len(agreement.encoding.features)
    if sets * features * max(len(grid.settings), features * agreement.by_products) > MOST_NUMBERS:
        raise ValueError(
            f"With {features:,} features a message would pass the limit of {MOST_NUMBERS:,} numbers. Fix p or "
            "lam-ratio, use fewer features, or do not opt in to sending X'X."
        )
    asked = {"sets": np.arange(sets, dtype=np.uint8)}
    replies = link.ask("summarise", common=asked, facts={"products": agreement.by_products})
    return [outline_of(replies, number, grid.align, continuous) for number in range(sets)]


def _solved_here(outlines: Sequence[Outline], grid: Grid) -> tuple[Floats, Bools]:
    cells, converged = [], []
    for outline in outlines:
        assert outline.problem
        sparse, verdicts = grid.fit(outline.problem)
        cells.append(grid.with_dense(sparse, outline.problem, outline.continuous))
        converged.append(verdicts)
    return np.array(cells), np.array(converged)


def _remarks(plan: Plan, agreement: Agreement) -> list[str]:
    sites, kept = np.array(agreement.encoding.tasks), {each.column for each in agreement.encoding.inputs}
    absent = [name for name in plan.roles.features if name not in kept]
    cases = {
        f"Left out, being measured in too few patients at every site: {listed(absent)}.": absent,
        f"Too small for folds, so trained on but not scored: {listed(sites[~agreement.scored])}.": (
            not agreement.scored.all()
        ),
        "No site could be scored, so the probabilities are not calibrated.": plan.classes
        and not agreement.scored.any(),
        "No X'X was asked for, since not every site opted in and has the patients for it.": (
            agreement.each("opted in").any() and not agreement.by_products
        ),
    }
    return [remark for remark, applies in cases.items() if applies]


def coordinate(
    exchange: Exchange,
    names: Sequence[str],
    plan: Plan,
    grid: Grid = WHOLE_GRID,
    select: str = "average",
    tell: Tell = lambda _: None,
) -> Outcome:
    check_choice("select", select, SELECTIONS)
    check_choice("In a federation, align", grid.align, ("none", "scale"))
    check_choice("In a federation, loss", grid.loss, ("square",))
    link = Link(exchange, names, tell)
    agreement = agree(plan, link.ask("describe"))
    link.picks = agreement.picks
    grid = replace(grid, dense=grid.dense and agreement.by_products)  # The dense fit needs X'X.
    outlines = _outlines(link, agreement, grid, plan.classes is None)

    steps = None if agreement.by_products else Lockstep(link, outlines, grid.settings)
    cells, converged = (steps.cells, steps.converged) if steps else _solved_here(outlines, grid)

    scores, chance = Scores(link, outlines, cells), chance_level(plan)
    choice = choice_of(grid, scores.tally(), cells[0], np.logical_and.reduce(converged[: 1 + FOLDS]))
    weights, nested = choice.weights(select, chance), scores.nested(cells, choice, select, chance)
    if steps and select != "average":
        steps.finish(choice.cell(select))
        cells = steps.cells
    blends = np.array([scores.blend(number, cells[number], weights) for number in range(1 + FOLDS)])
    units = np.array([outline.unit for outline in outlines[: 1 + FOLDS]])
    rules = blends * units if plan.classes else None
    slope, offset, grades, mean = assess(link, rules, nested * units[1:], agreement.scored)

    patients, solver = [int(count) for count in agreement.each("patients")], "admm" if steps else "descent"
    remarks = choice.remarks(select) + _remarks(plan, agreement)
    predictor = Predictor(
        outlines[0].model(np.ascontiguousarray(blends[0] * slope), offset),
        replace(agreement.encoding, outcome=plan.roles.outcome),
        plan.classes,
        None,
        prevalence_of(agreement.each("positive rows"), agreement.each("rows")) if plan.classes else None,
        f"“{plan.roles.outcome}” in {counted(sum(patients), 'patient')}, federated over {counted(len(names), 'site')}.",
        False,
        choice.record(select) | {"solver": solver, "federated": True, "remarks": remarks},
    )
    metric, sizes = score_name(plan), (len(agreement.encoding.features), solver, len(grid.settings))
    return Outcome(predictor, Record(list(names), patients, *sizes, link.rounds, metric, grades, mean, remarks))
