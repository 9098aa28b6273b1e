"""What leaves the program: a model file, scores for new rows, and a report. Pages and commands both call these."""

from fmlada.comparison.new_site import update, validate
from fmlada.export.bundle import Report, fit
from fmlada.export.origin import Origin
from fmlada.model.file import ModelFileError, load, save
from fmlada.model.scoring import predict

__all__ = ["ModelFileError", "Origin", "Report", "fit", "load", "predict", "save", "update", "validate"]
