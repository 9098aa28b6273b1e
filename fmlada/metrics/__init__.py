"""Scores, their intervals and their curves: arrays in, arrays out."""
