"""Reading a file, and making a study of it, against pandas only reading it. Times are CPU seconds.

python benchmarks/files_speed.py
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyreadstat

from fmlada.intake import build, propose_roles, read_files

# For each extension, a writer and the plain reader.
FORMATS: dict[str, tuple[Callable[[pd.DataFrame, Path], Any], Callable[[Path], Any]]] = {
    "csv": (lambda table, path: pyarrow.csv.write_csv(pa.table(table), path), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        lambda table, path: table.to_excel(path, index=False),
        lambda path: pd.read_excel(path, engine="calamine"),
    ),
    "sav": (pyreadstat.write_sav, pd.read_spss),
}
CASES = [
    ("csv", 5_000, 30, 4),
    ("csv", 250_000, 20, 20),
    ("csv", 1_000_000, 20, 20),
    ("csv", 250_000, 80, 20),
    ("csv", 250_000, 20, 500),
    ("csv", 200, 20_000, 4),
    ("parquet", 1_000_000, 20, 20),
    ("xlsx", 10_000, 20, 4),
    ("sav", 50_000, 20, 4),
]


def simulated(rows: int, features: int, tasks: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features)).round(5)
    label = np.where(X[:, :5].sum(axis=1) + 2 * rng.normal(size=rows) > 0, "yes", "no")
    site = np.array([f"site {number}" for number in range(tasks)])[rng.integers(tasks, size=rows)]
    return pd.DataFrame(X).add_prefix("x").assign(site=site, label=label)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def lines(folder: Path) -> Iterator[str]:
    yield "| Format | Rows | Features | Tasks | pandas | Read | Roles | Build | Read / pandas | All / pandas |"
    yield "|---" * 10 + "|"
    for extension, rows, features, tasks in CASES:
        (write, read_plainly), path = FORMATS[extension], folder / f"table.{extension}"
        write(simulated(rows, features, tasks), path)
        frame, plain = timed(read_plainly, path)
        tables, read = timed(read_files, [path])
        roles, propose = timed(propose_roles, tables)
        intake, make = timed(build, tables, roles)
        np.testing.assert_allclose(intake.study.X, frame[list(intake.study.features)])
        seconds = " | ".join(f"{each:.2f}" for each in (plain, read, propose, make))
        ratios = f"{read / plain:.1f} | {(read + propose + make) / plain:.1f}"
        yield f"| {extension} | {rows:,} | {features:,} | {tasks} | {seconds} | {ratios} |"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for line in lines(Path(scratch)):
            print(line, flush=True)
