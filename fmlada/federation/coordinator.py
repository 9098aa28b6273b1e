"""A whole study, as the coordinator runs it. Given the same replies, it asks the same and makes the same model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fmlada._utils.text import counted, listed
from fmlada._utils.typing import Bools, Floats
from fmlada._utils.validation import check_choice
from fmlada.datafits.square import SquareLoss
from fmlada.federation.batched_admm import BatchedADMM
from fmlada.federation.evaluation import Scores, assess
from fmlada.federation.link import Link, Tell
from fmlada.federation.messages import FOLDS, ROW_SETS, Exchange
from fmlada.federation.plan import Plan
from fmlada.federation.record import Record
from fmlada.federation.schema import SharedSchema, agree
from fmlada.federation.sufficient_statistics import SufficientStatistics, statistics_of
from fmlada.model import Model
from fmlada.model_selection.grid import RECOMMENDED, SELECTIONS, Grid
from fmlada.model_selection.results import CVResults
from fmlada.outcomes import Outcome

MOST_NUMBERS = 5_000_000  # In one message.


@dataclass(frozen=True, eq=False)
class RunResult:
    model: Model
    record: Record


def _statistics(link: Link, schema: SharedSchema, grid: Grid, outcome: Outcome) -> list[SufficientStatistics]:
    sets = len(ROW_SETS) if len(grid.settings) + grid.dense > 1 else 1 + FOLDS  # Only a choice needs nested folds.
    features = len(schema.encoding.features)
    if sets * features * max(len(grid.settings), features * schema.by_products) > MOST_NUMBERS:
        raise ValueError(
            f"With {features:,} features a message would pass the limit of {MOST_NUMBERS:,} numbers. Fix p or "
            "lam-ratio, use fewer features, or do not opt in to sending X'X."
        )
    asked = {"sets": np.arange(sets, dtype=np.uint8)}
    replies = link.ask("summarise", common=asked, facts={"products": schema.by_products})
    return [statistics_of(replies, number, grid.align, outcome) for number in range(sets)]


def _solved_here(row_sets: Sequence[SufficientStatistics], grid: Grid) -> tuple[Floats, Bools]:
    cells, converged = [], []
    for statistics in row_sets:
        assert statistics.quadratic
        candidates, verdicts = grid.fit(SquareLoss(statistics.quadratic), statistics.quadratic, statistics)
        cells.append(candidates)
        converged.append(verdicts)
    return np.array(cells), np.array(converged)


def _remarks(plan: Plan, schema: SharedSchema) -> list[str]:
    sites, kept = np.array(schema.encoding.tasks), {each.column for each in schema.encoding.inputs}
    absent = [name for name in plan.roles.features if name not in kept]
    remarks = [f"Left out, being measured in too few patients at every site: {listed(absent)}."] if absent else []
    if not schema.scored.all():
        remarks.append(f"Too small for folds, so trained on but not scored: {listed(sites[~schema.scored])}.")
    if plan.classes and not schema.scored.any():
        remarks.append("No site could be scored, so the probabilities are not calibrated.")
    if schema.each("opted in").any() and not schema.by_products:
        remarks.append("No X'X was asked for, since not every site opted in and has the patients for it.")
    return remarks


def coordinate(
    exchange: Exchange,
    names: Sequence[str],
    plan: Plan,
    grid: Grid = RECOMMENDED.grid,
    select: str = "average",
    tell: Tell = lambda _: None,
) -> RunResult:
    check_choice("select", select, SELECTIONS)
    check_choice("In a federation, align", grid.align, ("none", "scale"))
    check_choice("In a federation, loss", grid.loss, ("square",))
    link = Link(exchange, names, tell)
    schema = agree(plan, link.ask("describe"))
    link.picks = schema.picks
    grid = replace(grid, dense=grid.dense and schema.by_products)  # The dense fit needs X'X.
    row_sets = _statistics(link, schema, grid, plan.outcome)

    steps = None if schema.by_products else BatchedADMM(link, row_sets, grid.settings)
    cells, converged = (steps.cells, steps.converged) if steps else _solved_here(row_sets, grid)

    scores, chance = Scores(link, row_sets, cells), plan.outcome.chance
    results = CVResults.of(scores.tally(), cells[0], np.logical_and.reduce(converged[: 1 + FOLDS]), grid.settings)
    weights, nested = grid.weights(results, select, chance), scores.nested(cells, grid, results, select, chance)
    if steps and select in ("best", "sparsest"):
        steps.finish(results.chosen(select))
        cells = steps.cells
    blends = np.array([scores.blend(number, cells[number], weights) for number in range(1 + FOLDS)])
    units = np.array([statistics.unit for statistics in row_sets[: 1 + FOLDS]])
    rules = blends * units if plan.classes else None
    slope, offset, grades, mean = assess(link, rules, nested * units[1:], schema.scored)

    patients, solver = [int(count) for count in schema.each("patients")], "admm" if steps else "descent"
    remarks = results.remarks(select) + _remarks(plan, schema)
    model = replace(
        row_sets[0].model(np.ascontiguousarray(blends[0] * slope), offset),
        encoding=replace(schema.encoding, outcome=plan.roles.outcome),
        description=f"“{plan.roles.outcome}” in {counted(sum(patients), 'patient')}, federated over "
        f"{counted(len(names), 'site')}.",
        settings=results.record(select) | {"solver": solver, "federated": True, "remarks": remarks},
    )
    metric, sizes = plan.outcome.score_name, (len(schema.encoding.features), solver, len(grid.settings))
    return RunResult(model, Record(list(names), patients, *sizes, link.rounds, metric, grades, mean, remarks))
