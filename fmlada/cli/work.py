"""What the commands do. Results go to files, and everything said goes to stderr."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import click

from fmlada import export
from fmlada.cli.studies import origin_of, roles_given
from fmlada.comparison.evaluate import evaluate as evaluate_methods
from fmlada.comparison.methods import METHODS, methods_for
from fmlada.comparison.nested import OUTER_FOLDS, THRESHOLDS
from fmlada.comparison.wording import entry, with_interval
from fmlada.export import bundle, scoring
from fmlada.export.formats import to_csv
from fmlada.export.tables import main_metric
from fmlada.export.writing import check_writable, write_whole
from fmlada.intake.errors import counted
from fmlada.settings import Settings, check_choice
from fmlada.tuning.grid import SELECTIONS, Grid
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
    sizes = {"subject": len(set(study.subject)), "feature": len(study.features), "task": len(study.tasks)}
    _say(*origin.log, *(f"Warning: {line}" for line in origin.warnings))
    _say("Simulated data. " * study.about.simulated + study.about.description)
    _say(", ".join(counted(count, noun) for noun, count in sizes.items()) + ".")


def fit(out: str, select: str, align: str, loss: str, **given: Any) -> None:
    fixed = {name: value for name in ("p", "lam_ratio", "sharing") if (value := given.pop(name)) is not None}
    Settings(align=align, loss=loss, **fixed)  # Refuses a bad value before any file is read.
    check_choice("--select", select, SELECTIONS)
    check_writable(out, given["files"])
    origin = origin_of(**given)
    _introduce(origin)
    with _progress("Fitting", FITS) as tick:
        predictor = export.fit(origin, Grid(align=align, loss=loss).fixing(**fixed), select, tick)
    export.save(predictor, out)
    settings, kept = predictor.settings, predictor.model.G.any(axis=1).sum()
    _say(*settings["remarks"], "Best setting: p {p}, lam-ratio {lam_ratio}, sharing {sharing}.".format(**settings))
    _say(f"Wrote {out}, which uses {kept:,} of {counted(len(origin.study.features), 'feature')}.")


def predict(
    model: str, files: Sequence[str], out: str, task: str | None, threshold: str, keep: Sequence[str], **reading: Any
) -> None:
    check_writable(out, [model, *files])
    predictor = export.load(model)
    scores, notes = export.predict(predictor, scoring.new_rows(files, **roles_given(reading)), task, threshold, keep)
    write_whole(out, to_csv(scores))
    _say(*notes, f"Wrote {counted(len(scores), 'row')} to {out}.")


def evaluate(out: str, report: str | None, methods: str | None, threshold: str, **given: Any) -> None:
    check_choice("--threshold", threshold, THRESHOLDS)
    check_writable(out, given["files"])
    if report is not None:
        check_writable(report, [out, *given["files"]])
    origin = origin_of(**given)
    wanted = bundle.USUAL_METHODS if methods is None else methods.replace(",", " ").split()
    keys = methods_for(origin.study, None if methods == "all" else wanted)
    if report and bundle.OURS not in keys:
        raise click.UsageError(f"--report is about the method {bundle.OURS}. Add it to --methods.")
    _introduce(origin)
    with _progress("Evaluating", FITS * (OUTER_FOLDS * len(keys) + bool(report))) as tick:
        held_out, results = evaluate_methods(origin.study, keys, threshold, tick)
        write_whole(out, to_csv(results))
        if report:
            predictor = export.fit(origin, tick=tick)
            write_whole(report, export.Report(origin, predictor, held_out, results, threshold).zip())
    metric, name = main_metric(origin.study)
    _say(*(f"{METHODS[key].name}: {name} {with_interval(*entry(results, key, metric))}" for key in keys))
    _say(f"Wrote {out}{f' and {report}' if report else ''}.")
