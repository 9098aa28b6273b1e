"""Where app.py, pages/ and sample_data/ are: beside the package in a checkout, inside it in a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).parent
HOME = PACKAGE / "_home" if (PACKAGE / "_home").is_dir() else PACKAGE.parent
