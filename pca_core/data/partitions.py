"""A Dask frame: opening one, surveying it, and merging per-partition results in a tree."""

import glob
import hashlib
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow.parquet

from pca_core.data.limits import STAND_IN_SAMPLE
from pca_core.errors import InputError
from pca_core.wording import listing

T = TypeVar("T")
_FAN_IN = 8
_EXTENSIONS = (".parq", ".parquet", ".pq")
NOT_ON_DASK = (
    "cannot run on a Dask table, whose partitions are read one by one. Leave that step out, or "
    "apply it before saving the table."
)


def require_dask() -> None:
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            "A Parquet folder or a cluster needs Dask. Install it from the project's folder: "
            'pip install ".[dask]"'
        )


def _data_files(path: str) -> list[Path]:
    """The files of a folder or pattern. As in pyarrow, a leading . or _ hides a name."""
    from dask.utils import natural_sort_key

    root = next(each for each in (Path(path), *Path(path).parents) if each.is_dir())
    found = root.rglob("*") if root == Path(path) else map(Path, glob.glob(path, recursive=True))  # noqa: PTH207
    files = [
        each
        for each in found
        if each.is_file() and not any(part[0] in "._" for part in each.relative_to(root).parts)
    ]
    # Hive gives its files no extension.
    named = [each for each in files if each.suffix in _EXTENSIONS]
    files = named or [each for each in files if not each.suffix or root != Path(path)]
    return sorted(files, key=lambda each: natural_sort_key(str(each)))


def _check_files(files: list[Path]) -> None:
    """Check up front that the files' columns agree.

    Dask takes the columns from the first file, and meets the others only when it needs them.
    """
    columns = {}
    for file in files:
        try:
            columns[file] = set(pyarrow.parquet.read_schema(file).names)
        except (OSError, pyarrow.ArrowException) as error:
            raise InputError(
                f"{file.name} is damaged ({error}). Export it again, or take it out."
            ) from None
    everything = set().union(*columns.values())
    for file, names in columns.items():
        if lacking := sorted(everything - names):
            raise InputError(
                f"{file.name} lacks {listing(lacking)}, which other files have. Give all files "
                "the same columns."
            )


def open_parquet(path: str) -> Any:
    require_dask()
    from dask.dataframe import read_parquet

    if not (files := _data_files(path)):
        raise InputError(f"There is no Parquet file in {path}. Check the folder or the pattern.")
    _check_files(files)
    try:
        return read_parquet(list(map(str, files)), parquet_file_extension=None)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}).") from None


def tree_reduce(
    frame: Any, each: Callable[..., T], join: Callable[[list[T]], T], *arguments: Sequence[Any]
) -> T:
    """Map `each` over the partitions, and combine the results with `join` in a tree.

    `each` gets a partition, and its own entry of every sequence in `arguments`.
    """
    from dask.delayed import delayed

    task = delayed(each)
    joined = delayed(join)
    level = [task(*given) for given in zip(frame.to_delayed(), *arguments, strict=True)]
    while len(level) > 1:
        level = [joined(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    result: T = level[0].compute()
    return result


def _survey(part: pd.DataFrame) -> list[tuple[int, pd.Series, pd.Series, bytes]]:
    """Return a partition's length, its missing and infinite counts by column, and its hash."""
    infinite = part.select_dtypes("floating").isin([np.inf, -np.inf]).sum()
    infinite = infinite.reindex(part.columns, fill_value=0)
    # Lists and records cannot be hashed, but their text can.
    nested = {
        name: column.map(str, na_action="ignore")
        for name, column in part.select_dtypes(object, exclude="str").items()
        if not all(map(pd.api.types.is_hashable, column))
    }
    hashes = pd.util.hash_pandas_object(part.assign(**nested), index=False).to_numpy()
    return [(len(part), part.isna().sum() + infinite, infinite, hashlib.sha256(hashes).digest())]


def _stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat([part for part in parts if len(part)] or parts[:1])


class Partitions:
    """A Dask frame with its length, its counts of missing values and a seeded sample of rows."""

    def __init__(self, frame: Any, names: Sequence[str]) -> None:
        self.frame = frame.copy()
        self.frame.columns = list(names)
        try:
            surveys = tree_reduce(self.frame, _survey, lambda parts: list(chain(*parts)))
        except (OSError, pyarrow.ArrowException) as error:
            raise InputError(
                f"A part of the table cannot be read ({error}). Export it again."
            ) from None
        sizes, missing, infinite, digests = zip(*surveys, strict=True)
        self.n_rows: int = sum(sizes)
        self.digest = b"".join(digests)
        self.missing: pd.Series = sum(missing)
        self.infinite: pd.Series = sum(infinite)

        # Counting at least 20 columns limits the sample of a narrow table to 100,000 rows.
        drawn = STAND_IN_SAMPLE.draw(self.n_rows, max(len(names), 20))
        starts = np.cumsum([0, *sizes[:-1]])
        shares = np.split(drawn, np.searchsorted(drawn, starts[1:]))
        positions = [share - start for share, start in zip(shares, starts, strict=True)]
        self.sample = tree_reduce(self.frame, pd.DataFrame.take, _stack, positions)
        index = self.sample.index
        self.empty_index = index[:0]
        if index.dtype.kind in "iu" and index.name is None and not frame.known_divisions:
            # Such an index starts again in every partition.
            self.sample = self.sample.set_axis(drawn + 1)
