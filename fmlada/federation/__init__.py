"""Fit across sites that each release one private summary. docs/federation-setup.md describes the protocol."""
