"""A `Predictor` as JSON. Opening one runs no code. docs/model-and-report.md describes the fields."""

import json
from collections.abc import Iterable
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np

from fmlada.alignment import Alignment
from fmlada.arrays import Floats
from fmlada.data.outliers import Range
from fmlada.export.predictor import Predictor
from fmlada.export.writing import Place, write_whole
from fmlada.intake import Encoding
from fmlada.model import Model

FORMAT_VERSION = 2
NAME_IN_REPORT = "model.json"
_MOST_UNPACKED_BYTES = 2**30


class ModelFileError(ValueError):
    """A file that cannot be used as a model. The message is one line, with the cause and the fix."""


def software() -> str:
    return f"fmlada {version('fmlada')}"


def to_json(predictor: Predictor) -> bytes:
    model, encoding = predictor.model, predictor.encoding
    fields = {
        "format_version": FORMAT_VERSION,
        "software": software(),
        **{name: getattr(predictor, name) for name in ("description", "simulated", "settings", "classes", "stages")},
        "features": encoding.features,
        "tasks": encoding.tasks,
        "coef": model.G.T,
        "intercept": model.intercept,
        "prevalence": predictor.prevalence,
        "alignment": vars(model.alignment),
        "range": predictor.plausible and predictor.plausible._asdict(),
        "encoding": encoding.to_dict(),
    }
    return (json.dumps(fields, indent=1, allow_nan=False, default=np.ndarray.tolist) + "\n").encode()


def _require(holds: object, field: str) -> None:
    if not holds:
        raise ModelFileError(f"“{field}” is not valid")


def _numbers(fields: dict[str, Any], name: str, *shape: int, low: float = -np.inf, high: float = np.inf) -> Floats:
    values = np.array(fields[name], dtype=float)
    _require(values.shape == shape and ((values > low) & (values < high)).all(), name)
    return values


def _names(values: Iterable[Any], field: str) -> tuple[str, ...]:
    _require(isinstance(values, list | tuple) and all(isinstance(each, str) for each in values), field)
    return tuple(values)


def _model(fields: dict[str, Any], tasks: int, features: int) -> Model:
    stored = fields["alignment"]
    alignment = Alignment(
        _numbers(stored, "fill", tasks, features),
        _numbers(stored, "centre", tasks, features),
        _numbers(stored, "spread", tasks, features, low=0),
        _numbers(stored, "measured", tasks, features) > 0,
        None if stored["mixing"] is None else _numbers(stored, "mixing", tasks, features, features),
    )
    # Laid out in memory as a fit's weights are, so that sums run in the same order.
    G = np.ascontiguousarray(_numbers(fields, "coef", tasks, features).T)
    return Model(alignment, G, _numbers(fields, "intercept", tasks))


def _range(fields: dict[str, Any], tasks: int, features: int) -> Range | None:
    if fields["format_version"] == 1 or fields["range"] is None:
        return None
    plausible = Range(*(_numbers(fields["range"], side, tasks, features) for side in Range._fields))
    _require((plausible.low <= plausible.high).all(), "range")
    return plausible


def _predictor(fields: dict[str, Any]) -> Predictor:
    encoding = Encoding.from_dict(fields["encoding"])
    for each in encoding.inputs:
        _names([each.column, *each.categories, *each.missing], "encoding")
    _names([name or "" for name in (encoding.task_column, encoding.outcome, encoding.id_column)], "encoding")
    for size, merges in ((2, encoding.corrections.merge_columns), (3, encoding.corrections.merge_values)):
        _require(all(len(_names(merge, "corrections")) == size for merge in merges), "corrections")
    features, tasks = _names(fields["features"], "features"), _names(fields["tasks"], "tasks")
    _require(features and features == encoding.features, "features")
    _require(tasks and tasks == encoding.tasks, "tasks")
    classes, stages = (None if fields[name] is None else _names(fields[name], name) for name in ("classes", "stages"))
    _require(classes is None or len(classes) == 2, "classes")
    _require(stages is None or (classes and tasks in (stages, stages[:-1])), "stages")
    _require(stages or encoding.task_column or len(tasks) == 1, "encoding")
    return Predictor(
        _model(fields, len(tasks), len(features)),
        encoding,
        classes,
        stages,
        _numbers(fields, "prevalence", len(tasks), low=0, high=1) if classes else None,
        str(fields["description"]),
        bool(fields["simulated"]),
        dict(fields["settings"]),
        _range(fields, len(tasks), len(features)),
    )


def _out_of_report(data: bytes, name: str) -> bytes:
    try:
        with ZipFile(BytesIO(data)) as report, report.open(NAME_IN_REPORT) as model:
            return model.read(_MOST_UNPACKED_BYTES)
    except Exception:  # Each way of packing fails in its own way.
        raise ModelFileError(f"“{name}” is damaged or is not an fmlada model or report. Save it again.") from None


def from_json(data: bytes, name: str) -> Predictor:
    """From a model file, or from the zip of a report."""
    if is_zipfile(BytesIO(data)):
        data = _out_of_report(data, name)
    try:
        fields = json.loads(data)
        found = fields["format_version"]
        _require(type(found) is int and found >= 1, "format_version")
        if found <= FORMAT_VERSION:
            return _predictor(fields)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
        cause = {ModelFileError: f": {error}", KeyError: f": it lacks {error}"}.get(type(error), "")
        raise ModelFileError(f"“{name}” is damaged or is not an fmlada model{cause}. Save the model again.") from None
    raise ModelFileError(
        f"“{name}” is in model format {found}, and this release reads up to format {FORMAT_VERSION}. Upgrade fmlada."
    )


def save(predictor: Predictor, path: Place) -> None:
    write_whole(path, to_json(predictor))


def load(path: Place) -> Predictor:
    try:
        return from_json(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise ModelFileError(f"Cannot open “{path}”: {error.strerror}. Check the path.") from None
