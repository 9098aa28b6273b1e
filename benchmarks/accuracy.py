"""Score every method on the samples, or on a folder of tables, over repeated splits by subject.

A table has the columns task and label, perhaps subject and stage, and then its features. Each split tunes and
fits on two thirds of the subjects, or on a few rows per task, and scores all the other subjects.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from fmlada._utils.parallel import one_blas_thread
from fmlada.baselines import METHODS, REFERENCES, local, methods_for, pooled
from fmlada.data.samples import SAMPLES, load_sample
from fmlada.data.study import Study
from fmlada.metrics.scores import mean_of_defined
from fmlada.model import Model
from fmlada.model_selection.folds import assign_folds
from fmlada.model_selection.grid import SELECTIONS, Grid, tune
from fmlada.model_selection.search import search
from fmlada.outcomes import outcome_of


def read_table(path: Path) -> Study:
    table = pd.read_csv(path)
    features = table.drop(columns=["task", "label", "stage", "subject"], errors="ignore")
    task, tasks = pd.factorize(table.task)
    binary = table.label.nunique() == 2
    y = np.where(table.label == table.label.max(), 1.0, -1.0) if binary else table.label.to_numpy(float)
    # Where the subject is the task, holding subjects out would leave their tasks untrained.
    grouped = "subject" in table and table.subject.nunique() > len(tasks)
    subject = pd.factorize(table.subject)[0] if grouped else np.arange(len(table))
    classes = ("0", "1") if binary else None
    return Study(
        features.to_numpy(float), y, task, subject, tuple(features), tuple(map(str, tasks)), outcome_of(classes)
    )


def split(study: Study, few: int | None, seed: int) -> tuple[Study, Study]:
    training = assign_folds(study, 3, seed) > 0
    if few:
        luck = np.random.default_rng(seed).random(study.subject.max() + 1)[study.subject]
        for rows in study.task_rows():
            rows = rows[training[rows]]
            training[rows[np.argsort(luck[rows], kind="stable")[few:]]] = False
    return study.take(training), study.take(~np.isin(study.subject, study.subject[training]))


def models(training: Study, logistic: bool) -> Iterator[tuple[str, Model]]:
    tuning = tune(training)
    for select in SELECTIONS:
        yield "fmlada" if select == "average" else f"fmlada, {select}", tuning.model(training, select)
    for key in methods_for(training):
        if key != "fmlada":
            yield key, METHODS[key].fit(training, lambda: None)
    if training.classes:
        # The references as they are usually tuned, by their one best cell.
        found = search(training, local.candidates)
        yield (
            "local, best",
            found.model(training, np.eye(len(found.candidates))[:, found.weights_per_task().argmax(axis=0)]),
        )
        found = search(training, pooled.candidates)
        yield (
            "pooled, best",
            found.model(training, np.eye(len(found.candidates))[np.nan_to_num(found.tally.mean).argmax()]),
        )
        if logistic:
            yield "fmlada, logistic", tune(training, Grid(loss="logistic")).model(training)


def markdown(table: pd.DataFrame) -> str:
    lines = [["", *table.columns], ["---", *["--:"] * table.shape[1]], *table.reset_index().to_numpy().tolist()]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def report(scores: pd.DataFrame) -> str:
    """Mean scores by method and table, then FMLADA's lead over the better reference with its standard error."""
    means = scores.groupby("table", sort=False).mean()
    shown = means.T.assign(mean=means.mean()).sort_values("mean", ascending=False).map("{:.3f}".format)
    for suffix, title in (("", "**lead**"), (", best", "lead over best-cell references")):
        references = [key + suffix for key in REFERENCES]
        if references[0] in means:
            better = means[references].idxmax(axis=1)
            leads = pd.DataFrame({name: (scores.fmlada - scores[key]).loc[name] for name, key in better.items()})
            leads["mean"] = leads.mean(axis=1)
            shown.loc[title] = leads.mean().map("{:+.3f}".format)
            if not suffix:
                shown.loc["its standard error"] = leads.sem().map("{:.3f}".format)
    return markdown(shown.rename(columns=lambda name: name.split("_")[0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of CSV tables; by default, the samples")
    parser.add_argument("--few", type=int, metavar="N", help="train on at most N rows per task")
    parser.add_argument("--splits", type=int, default=8)
    parser.add_argument("--logistic", action="store_true", help="also try logistic loss, which is slow")
    options = parser.parse_args()
    studies = {name: load_sample(name) for name in SAMPLES}
    if options.folder:
        studies = {path.stem: read_table(path) for path in sorted(options.folder.glob("*.csv"))}
    for title, binary in (("Mean within-task AUC", True), ("Mean within-task R²", False)):
        results = {}
        for name, study in studies.items():
            for seed in range(100, 100 + options.splits) if bool(study.classes) == binary else []:
                training, test = split(study, options.few, seed)
                with one_blas_thread():
                    results[name, seed] = {
                        key: float(mean_of_defined(test.score_per_task(model.scores(test.X, test.task))))
                        for key, model in models(training, options.logistic)
                    }
        if results:
            scores = pd.DataFrame.from_dict(results, orient="index").rename_axis(["table", "split"])
            print(f"{title}\n\n{report(scores)}\n", flush=True)
