"""Sparse federated multi-task learning."""
