"""Reading tables."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.contest import Contest, Timing, timed

N_ROWS = 1_000_000


def numbers() -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, 20))).add_prefix("x")


def mixed() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    words = np.array(["north", "south", "east", "west", "far north"])
    columns = {"id": np.char.add("C", np.arange(N_ROWS).astype(str))}
    columns |= {f"kind{n}": words[rng.integers(5, size=N_ROWS)] for n in range(4)}
    columns |= {f"count{n}": rng.poisson(30, N_ROWS) for n in range(5)}
    for n in range(10):
        amounts = rng.lognormal(3, size=N_ROWS).round(2)
        columns[f"amount{n}"] = np.where(rng.random(N_ROWS) < 0.02, np.nan, amounts)
    return pd.DataFrame(columns)


def our_reader() -> Callable[[Path], pd.DataFrame]:
    from kernelclust import read_table

    return lambda path: read_table(path).frame


def time_reading(make: Callable[[], pd.DataFrame], reader: Callable[[], Any]) -> Timing:
    read = reader()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        plain = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(make()), path, plain)
        seconds, frame = timed(lambda: read(path), repeats=2)
    return Timing(seconds, [*frame.shape, *frame.select_dtypes("number").abs().sum()])


def same_table(ours: Timing, peer: Timing) -> tuple[bool, str]:
    same = len(ours.answer) == len(peer.answer) and np.allclose(ours.answer, peer.answer, 1e-12)
    return same, "same shape and column sums" if same else "the tables differ"


CONTESTS = [
    Contest(
        name=f"read-csv-{make.__name__}",
        work=f"Read a CSV file, 1M x 20, {content}",
        ours=partial(time_reading, make, our_reader),
        peers={"pandas.read_csv": partial(time_reading, make, lambda: pd.read_csv)},
        target=1 / 1.5,
        judge=same_table,
    )
    for make, content in [
        (numbers, "numbers in full"),
        (mixed, "ids, words and numbers with missing values"),
    ]
]
