"""The public API: scikit-learn estimators, and `compare`."""
