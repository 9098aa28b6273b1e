"""The one download: an HTML report, its tables, the model, and the command that makes them again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from importlib.metadata import version
from io import BytesIO
from typing import Any, Self
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from fmlada._utils import markup, text
from fmlada._utils.parallel import Tick, no_tick
from fmlada._utils.text import counted
from fmlada.baselines import METHODS, OURS, REFERENCES
from fmlada.comparison import wording
from fmlada.comparison.evaluate import evaluate
from fmlada.export import charts, tables
from fmlada.export.formats import to_csv, to_latex
from fmlada.export.origin import Origin
from fmlada.metrics.intervals import DRAWS
from fmlada.model import Model
from fmlada.model.file import NAME_IN_REPORT, software, to_json
from fmlada.model_selection.folds import FOLDS
from fmlada.model_selection.grid import RECOMMENDED, TunedFMLADA
from fmlada.model_selection.nested import HeldOut

USUAL_METHODS = (*REFERENCES, OURS)

_SCRIPT_START = resources.files("fmlada.export") / "templates/reproduce.sh"
_TEMPLATES = Environment(loader=PackageLoader("fmlada.export"), autoescape=True, undefined=StrictUndefined)
_TEMPLATES.policies |= {"json.dumps_function": to_json_plotly, "json.dumps_kwargs": {}}
_TEMPLATES.filters["counted"] = counted
_TEMPLATES.globals |= {"html_table": markup.table, "with_interval": text.with_interval}


def fit(origin: Origin, ours: TunedFMLADA = RECOMMENDED, tick: Tick = no_tick) -> Model:
    """Tune, and fit all the rows. The default is the method that the evaluator calls `fmlada`."""
    return ours.final_model(origin.study, tick)


@dataclass(frozen=True, eq=False)
class Report:
    origin: Origin
    model: Model  # The evaluated procedure, fitted on all the rows.
    held_out: Mapping[str, HeldOut]
    results: pd.DataFrame
    threshold: str
    ours: TunedFMLADA = RECOMMENDED
    seed: int = 0

    @classmethod
    def compute(
        cls,
        origin: Origin,
        methods: Sequence[str] = USUAL_METHODS,
        threshold: str = "balanced",
        tick: Tick = no_tick,
        ours: TunedFMLADA = RECOMMENDED,
        seed: int = 0,
    ) -> Self:
        if OURS not in methods:
            raise ValueError(f"A report is about the method {OURS}. Add it to the methods.")
        held_out, results = evaluate(origin.study, methods, threshold, tick, ours, seed)
        return cls(origin, fit(origin, ours, tick), held_out, results, threshold, ours, seed)

    @property
    def command(self) -> str:
        return self.origin.command(list(self.held_out), self.threshold, self.ours, self.seed)

    @cached_property
    def tables(self) -> dict[str, tables.Captioned]:
        study, methods = self.origin.study, list(self.held_out)
        made = {"cohort": tables.cohort(study), "performance": tables.performance(study, self.results, methods)}
        made["by-task"] = tables.by_task(study, self.results)
        if set(REFERENCES) & set(methods):
            made["differences"] = tables.differences(study, self.results, methods)
        return made | {"features": tables.features(study)}

    def _facts(self) -> dict[str, Any]:
        study = self.origin.study
        metric, metric_name = study.outcome.score_key, study.outcome.score_name
        gains = {key: wording.entry(self.results, OURS, f"{metric}_minus_{key}") for key in REFERENCES}
        return {
            "ours": self.ours,
            "outcome": self.model.encoding.outcome,
            "kept": int(self.model.G.any(axis=1).sum()),
            "subjects": study.subject_count,
            "records": len(tables.one_row_a_record(study).y),
            "smaller_classes": study.class_counts().min(axis=1).tolist() if study.classes else [],
            "metric": metric_name,
            "result": wording.entry(self.results, OURS, metric),
            "chance": study.outcome.chance,
            "caveats": wording.caveats(study, self.results, OURS),
            "gains": {METHODS[key].name.lower(): gain for key, gain in gains.items() if not np.isnan(gain[0])},
            "others": [METHODS[key].name for key in self.held_out if key != OURS],
            "outer_folds": self.held_out[OURS].fold.max() + 1,
            "inner_folds": FOLDS,
            "draws": DRAWS,
            "software": software(),
            "libraries": [f"{name} {version(name)}" for name in ("numpy", "scipy", "numba", "pandas")],
        }

    def html(self) -> str:
        study = self.origin.study
        return _TEMPLATES.get_template("report.html").render(
            self._facts(),
            report=self,
            study=study,
            settings=self.model.settings,
            wording=wording,
            charts=charts.performance(study, self.results, self.held_out, self.threshold),
            weights=charts.weights(study, self.model),
            plotly=get_plotlyjs(),
        )

    def zip(self) -> bytes:
        study = self.origin.study
        files = {
            "report.html": self.html().encode(),
            NAME_IN_REPORT: to_json(self.model),
            "results.csv": to_csv(self.results),
            "weights.csv": to_csv(tables.weights(study, self.model.G)),
            "reproduce.sh": f"{_SCRIPT_START.read_text()}{self.command}\n".encode(),
        }
        for name, (table, caption) in self.tables.items():
            caption = f"Simulated data. {caption}" if self.model.simulated else caption
            files |= {f"tables/{name}.csv": to_csv(table), f"tables/{name}.tex": to_latex(table, caption)}
        if self.model.simulated:
            files["SIMULATED.txt"] = b"Everything here comes from simulated data. None of it is a finding.\n"
        packed = BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return packed.getvalue()
