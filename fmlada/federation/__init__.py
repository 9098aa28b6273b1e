"""Fit, tune and evaluate across sites that keep their rows. docs/federation.md describes the protocol."""
