"""Choosing settings by cross-validation, in the same way for FMLADA and for every method it is compared with."""
