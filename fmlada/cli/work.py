"""What the commands do. Results go to files, and everything said goes to stderr."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from threading import Lock
from typing import Any

import click

from fmlada import export
from fmlada.cli.corrections import take_corrections
from fmlada.cli.studies import origin_of, roles_given
from fmlada.comparison.evaluate import evaluate as evaluate_methods
from fmlada.comparison.methods import METHODS, OURS, methods_for
from fmlada.comparison.nested import OUTER_FOLDS, THRESHOLDS
from fmlada.comparison.wording import entry, main_metric
from fmlada.export import bundle
from fmlada.export.formats import to_csv
from fmlada.export.writing import check_writable, write_whole
from fmlada.intake.corrections import Corrections
from fmlada.intake.errors import counted
from fmlada.intake.explaining import size
from fmlada.settings import check_choice
from fmlada.text import with_interval
from fmlada.tuning.choice import SELECTIONS
from fmlada.tuning.procedure import Procedure
from fmlada.tuning.search import FITS, Tick


def _say(*lines: str) -> None:
    for line in lines:
        click.echo(line, err=True)


@contextmanager
def _progress(label: str, ticks: int) -> Iterator[Tick]:
    lock = Lock()  # Folds tick from several threads.
    with click.progressbar(length=ticks, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:

        def tick() -> None:
            with lock:
                bar.update(1)

        yield tick


def _introduce(origin: export.Origin) -> None:
    study = origin.study
    assert study.about
    _say(*origin.log, *(f"Warning: {line}" for line in origin.warnings))
    if origin.set_aside:
        _say("If a column that was left out is a true marker, put it back with --include COL.")
    simulated = "Simulated data. " if study.about.simulated else ""
    _say(simulated + study.about.description, size(study, ", ") + ".")


def take_procedure(given: dict[str, Any]) -> Procedure:
    """Removes the options of the model from `given`, and refuses a bad one before any file is read."""
    check_choice("--select", given["select"], SELECTIONS)
    return Procedure(**{field.name: given.pop(field.name) for field in fields(Procedure)})


def fit(out: str, **given: Any) -> None:
    procedure = take_procedure(given)
    check_writable(out, given["files"])
    origin = origin_of(**given)
    _introduce(origin)
    with _progress("Fitting", FITS) as tick:
        predictor = export.fit(origin, procedure.grid, procedure.select, tick)
    export.save(predictor, out)
    settings, kept = predictor.settings, predictor.model.G.any(axis=1).sum()
    setting = "Best setting" if procedure.select == "average" else "Setting"
    _say(*settings["remarks"], "{}: p {p}, lam-ratio {lam_ratio}, sharing {sharing}.".format(setting, **settings))
    _say(f"Wrote {out}, which uses {kept:,} of {counted(len(origin.study.features), 'feature')}.")


def predict(model: str, files: Sequence[str], out: str, match: Sequence[tuple[str, str]], **given: Any) -> None:
    check_writable(out, [model, *files])
    predictor = export.load(model)
    corrections, reading = Corrections.from_dict(take_corrections(given)), roles_given(given)
    reading.update(match=dict(match), corrections=corrections)
    scores, notes = export.predict(predictor, files, **reading)
    write_whole(out, to_csv(scores))
    _say(f"The model: {predictor.description}", *notes, f"Wrote {counted(len(scores), 'row')} to {out}.")


def evaluate(out: str, report: str | None, methods: str | None, threshold: str, **given: Any) -> None:
    procedure = take_procedure(given)
    check_choice("--threshold", threshold, THRESHOLDS)
    check_writable(out, given["files"])
    if report is not None:
        check_writable(report, [out, *given["files"]])
    origin = origin_of(**given)
    wanted = bundle.USUAL_METHODS if methods is None else methods.replace(",", " ").split()
    keys = methods_for(origin.study, None if methods == "all" else wanted)
    if OURS not in keys and (about := "report" if report else next(iter(procedure.changed), None)):
        raise click.UsageError(f"--{about.replace('_', '-')} is about the method {OURS}. Add it to --methods.")
    _introduce(origin)
    with _progress("Evaluating", FITS * (OUTER_FOLDS * len(keys) + bool(report))) as tick:
        held_out, results = evaluate_methods(origin.study, keys, threshold, tick, procedure)
        write_whole(out, to_csv(results))
        if report:
            predictor = export.fit(origin, procedure.grid, procedure.select, tick)
            write_whole(report, export.Report(origin, predictor, held_out, results, threshold, procedure).zip())
    metric, name = main_metric(origin.study)
    _say(*(f"{METHODS[key].name}: {name} {with_interval(*entry(results, key, metric))}" for key in keys))
    if procedure.fixed:
        _say("If you chose the fixed settings by looking at these same rows, FMLADA's figures are too good.")
    _say(f"Wrote {out}{f' and {report}' if report else ''}.")
