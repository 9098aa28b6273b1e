"""A fitted model, its file, and the scoring of new rows."""

from fmlada.model.model import THRESHOLDS, Model, likeliest_stage

__all__ = ["THRESHOLDS", "Model", "likeliest_stage"]
