"""The Federation page."""
