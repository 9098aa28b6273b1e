"""The one evaluator. Every figure reported as performance comes from here."""
