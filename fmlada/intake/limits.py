"""How much data is accepted. Each limit is checked before the memory that it guards is taken."""

from dataclasses import dataclass

from fmlada.intake.errors import IntakeError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    fix: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise IntakeError(f"{subject} is over the limit of {self.most:,} {self.unit}. {self.fix}")


MEGABYTE = 2**20
SIZE = Limit(2_500, "MB", "Remove the columns that you do not need, or save it as Parquet.")
UNPACKED = Limit(1_500, "MB unpacked", "Save the data that you need as CSV.")
ROWS = Limit(2_000_000, "rows", "Use a sample of the rows.")
COLUMNS = Limit(25_000, "columns", "Remove the columns that you do not need.")
CELLS = Limit(150_000_000, "cells (rows × columns)", "Use fewer rows or columns.")
SHEET = Limit(50_000_000, "cells in a workbook's sheet", "Clear any stray cell far from the table, or save it as CSV.")
FEATURES = Limit(25_000, "features", "Leave some columns out.")
TASKS = Limit(500, "tasks", "Choose a column with fewer values, such as the site.")
WEIGHTS = Limit(10_000_000, "weights (features × tasks)", "Use fewer features or tasks.")
CATEGORIES = Limit(100, "categories", "Leave it out, or merge its rare values.")


def check_shape(rows: int, columns: int, subject: str) -> None:
    ROWS.check(rows, subject)
    COLUMNS.check(columns, subject)
    CELLS.check(rows * columns, subject)
