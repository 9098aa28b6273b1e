"""Cross-validated AUC per task."""

import numpy as np

from fmlada.arrays import Floats
from fmlada.data.study import Study
from fmlada.figures.style import Figure, axis, figure, line, named_axis, note, plain, task_marker


def auc_figure(study: Study, auc: Floats) -> Figure:
    """Each task's name comes with its smaller class count, on which its AUC rests."""
    fewest, tasks = study.class_counts().min(axis=1), range(len(study.tasks))
    markers = [task_marker(m) for m in tasks]
    trace = {
        **{"type": "scatter", "x": auc, "y": list(tasks), "mode": "markers+text", "cliponaxis": False},
        "marker": {"size": 10} | {part: [marker[part] for marker in markers] for part in ("color", "symbol")},
        "texttemplate": "%{x:.2f}",
        "textposition": ["middle left" if value > 0.75 else "middle right" for value in auc],
        "customdata": [[plain(name), int(count)] for name, count in zip(study.tasks, fewest, strict=True)],
        "hovertemplate": "%{customdata[0]}: AUC %{x:.3f}<br>%{customdata[1]} in the smaller class<extra></extra>",
    }
    names = [f"{plain(name, 16)} ({count})" for name, count in zip(study.tasks, fewest, strict=True)]
    return figure(
        [trace],
        xaxis=axis("for choosing settings only", range=[np.nanmin([0.45, *(auc - 0.05)]), 1.02], dtick=0.25),
        yaxis=named_axis(names, range=[len(names) - 0.5, -0.5], showgrid=True),
        shapes=[line("x", 0.5)],
        annotations=[note("undefined", 0.5, int(m), yref="y") for m in np.flatnonzero(np.isnan(auc))],
    )
