"""What leaves the program: a model file, scores for new rows, and a report. Pages and commands both call these."""

from fmlada.export.bundle import Report
from fmlada.export.model_file import ModelFileError, load, save
from fmlada.export.origin import Origin
from fmlada.export.predictor import Predictor, fit
from fmlada.export.scoring import predict

__all__ = ["ModelFileError", "Origin", "Predictor", "Report", "fit", "load", "predict", "save"]
