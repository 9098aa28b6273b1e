"""The site's own log of everything that it sent, for people to read."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np

from fmlada.federation.messages import Message

MEANINGS = {
    "rows": "rows with a value, for each feature",
    "people": "patients with a value, for each feature",
    "mean": "the mean of each feature",
    "squares": "the summed squared deviations of each feature",
    "size": "rows",
    "label_mean": "the mean outcome",
    "energy": "the summed squared deviations of the outcome",
    "pull": "X'y, each feature times the outcome, summed",
    "products": "X'X, each feature times each other, summed",
    "weights": "this site's weights, fitted near the coordinator's",
    "squared_error": "the summed squared error of the model so far",
    "spreads": "the spread of each candidate's training scores",
    "won": "held-out case-control pairs ranked rightly, or variation explained",
    "possible": "held-out case-control pairs, or variation in all",
    "slope": "the slope that turns scores into log-odds",
    "offset": "the offset that turns scores into log-odds",
    "precision": "how sure that slope is",
    "value": "the held-out AUC or R²",
    "low": "the lower end of its 95% interval",
    "high": "the upper end of its 95% interval",
    "standard_error": "its standard error",
    "bias": "how far its resamples lie above it",
}


def write_entry(path: Path, reply: Message) -> None:
    with path.open("a", encoding="utf-8") as log:
        log.write(f"\n== {datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z}  sent {reply.kind}, {reply.size:,} bytes\n")
        for name, fact in reply.facts.items():
            log.write(f"{name}: {json.dumps(fact, ensure_ascii=False)}\n")
        for name, values in reply.arrays.items():
            log.write(f"{name} ({' x '.join(map(str, values.shape)) or 1}): {MEANINGS[name]}\n")
            np.savetxt(log, values.reshape(-1, *values.shape[-1:] or [1]), fmt=" %.9g", delimiter="")
