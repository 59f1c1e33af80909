"""A Dask frame: opening one, surveying it, and merging per-partition results in a tree."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from pca_core.dataset import SAMPLE_CELLS
from pca_core.errors import InputError
from pca_core.moments import Array

T = TypeVar("T")
_FAN_IN = 8


def require_dask() -> None:
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            "A Parquet folder or a cluster needs Dask. Install it from the project's folder: "
            'pip install ".[dask]"'
        )


def open_parquet(path: str) -> Any:
    require_dask()
    from dask.dataframe import read_parquet

    try:
        frame = read_parquet(path)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}).") from None
    if not len(frame.columns):
        raise InputError(f"There is no Parquet file in {path}. Check the folder or the pattern.")
    return frame


def tree_reduce(
    frame: Any, each: Callable[..., T], join: Callable[[list[T]], T], numbered: bool = False
) -> T:
    from dask.delayed import delayed

    task, joined = delayed(each), delayed(join)
    level = [task(part, i) if numbered else task(part) for i, part in enumerate(frame.to_delayed())]
    while len(level) > 1:
        level = [joined(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: T = level[0].compute()
    return result


@dataclass(frozen=True)
class _Survey:
    """`drawn` has each sampled row's random key, partition and place in it."""

    sizes: list[int]
    gaps: pd.Series
    infinite: pd.Series
    digests: bytes
    rows: pd.DataFrame
    drawn: Array


def _survey_part(most: int, part: pd.DataFrame, number: int) -> _Survey:
    infinite = part.select_dtypes("floating").isin([np.inf, -np.inf]).sum()
    infinite = infinite.reindex(part.columns, fill_value=0)
    hashes = pd.util.hash_pandas_object(part, index=False).to_numpy()
    keys = np.random.default_rng(number).random(len(part))
    some = np.sort(np.argsort(keys)[:most])
    drawn = np.column_stack([keys[some], np.full(len(some), number), some])
    digest = hashlib.sha256(hashes.tobytes()).digest()
    return _Survey(
        [len(part)], part.isna().sum() + infinite, infinite, digest, part.iloc[some], drawn
    )


def _join_surveys(most: int, parts: list[_Survey]) -> _Survey:
    # The rows with the smallest random keys are a uniform sample, however they were split.
    drawn = np.vstack([part.drawn for part in parts])
    some = np.sort(np.argsort(drawn[:, 0])[:most])
    return _Survey(
        [size for part in parts for size in part.sizes],
        sum(part.gaps for part in parts),
        sum(part.infinite for part in parts),
        b"".join(part.digests for part in parts),
        pd.concat([part.rows for part in parts if len(part.rows)] or [parts[0].rows]).iloc[some],
        drawn[some],
    )


class Partitions:
    """A Dask frame, with what one pass over it tells: its size, its gaps and a seeded sample."""

    def __init__(self, frame: Any, names: Sequence[str]) -> None:
        self.frame = frame.copy()
        self.frame.columns = list(names)
        most = max(2 * SAMPLE_CELLS // max(len(names), 20), 2_000)
        found = tree_reduce(
            self.frame, partial(_survey_part, most), partial(_join_surveys, most), True
        )
        self.n_rows, self.digest, self.sample = sum(found.sizes), found.digests, found.rows
        self.gaps, self.infinite = found.gaps, found.infinite
        index = found.rows.index
        if index.dtype.kind in "iu" and index.name is None and not frame.known_divisions:
            # Such an index starts again in every partition.
            partition, place = found.drawn[:, 1:].astype(int).T
            self.sample = found.rows.set_axis(np.cumsum([1, *found.sizes])[partition] + place)
