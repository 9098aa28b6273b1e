"""The sections of the Federation page, one a file."""
