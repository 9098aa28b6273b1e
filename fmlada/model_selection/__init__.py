"""Choosing settings and measuring the result, in the same way for FMLADA and for every method it is compared with."""
