"""Sparse federated multi-task learning."""

from fmlada.estimator import FMLADA
from fmlada.path import solve_path

__all__ = ["FMLADA", "solve_path"]
