"""Save the visitor's study to a file, and open it again. The format is in `export/study_file.py`."""
