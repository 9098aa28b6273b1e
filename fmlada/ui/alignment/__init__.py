"""The sections of the Alignment page, one a file."""
