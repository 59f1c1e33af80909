"""Files whose columns have types: Parquet, Stata and SPSS."""

import io
import re
from collections.abc import Callable
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as arrow
import pyarrow.parquet

from pca_core.data.limits import MANY_COLUMNS, check_cells, check_room, check_text
from pca_core.errors import InputError
from pca_core.reading import native
from pca_core.reading.guard import Unreadable, guarded
from pca_core.reading.statistical_files import read_statistical
from pca_core.reading.table import are_names

# A text file may start with these letters too, but has no page header after them.
_PARQUET = b"PAR1"
_STATA = re.compile(rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00")
_SPSS = re.compile(rb"\$FL[23]@\(#\)")


def _with_distinct_labels(table: pa.Table, is_label: Callable[[str], bool]) -> pa.Table:
    """Turn integer labels with gaps into text: as floats in pandas, long IDs would merge."""
    for j, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if is_label(name) and pa.types.is_integer(cells.type) and cells.null_count:
            as_floats = cells.cast(pa.float64(), safe=False)
            if len(as_floats.unique()) < len(cells.unique()) and not table.schema.pandas_metadata:
                table = table.set_column(j, name, cells.cast(pa.string()))
    return table


def _with_json_as_text(table: pa.Table) -> pa.Table:
    for j, field in enumerate(table.schema):
        if isinstance(field.type, pa.JsonType):
            table = table.set_column(j, field.name, table.column(j).cast(field.type.storage_type))
    return table


def _category_bytes(cells: pa.Array) -> int:
    """Return the bytes that categories take once their text stands in every cell that uses it."""
    if isinstance(cells, pa.ExtensionArray):
        return _category_bytes(cells.storage)
    if isinstance(cells, pa.DictionaryArray):
        lengths = arrow.binary_length(cells.dictionary).take(cells.indices)
        return int(arrow.sum(lengths, min_count=0).as_py())
    if isinstance(cells, pa.StructArray):
        return sum(map(_category_bytes, cells.flatten()))
    return _category_bytes(cells.values) if pa.types.is_nested(cells.type) else 0


def _read_parquet(stream: IO[bytes], is_label: Callable[[str], bool]) -> pd.DataFrame:
    try:
        declared = pyarrow.parquet.read_metadata(stream)
        check_cells(declared.num_rows, declared.num_columns)
        stream.seek(0)
        cells = declared.num_rows * declared.num_columns
        table = pa.ipc.open_stream(guarded(native.parquet, stream.read(), cells=cells)).read_all()
        check_room(table.get_total_buffer_size())
        chunks = (chunk for column in table.columns for chunk in column.chunks)
        check_text(sum(map(_category_bytes, chunks)), stream.tell())
        return _with_distinct_labels(_with_json_as_text(table), is_label).to_pandas(
            split_blocks=True, self_destruct=True
        )
    except InputError:
        raise
    except (Unreadable, pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from None


def read_typed(
    stream: IO[bytes], is_label: Callable[[str], bool], encoding: str | None, notes: list[str]
) -> pd.DataFrame | None:
    """Read a Parquet, Stata or SPSS file. Return None for any other kind of file."""
    start = stream.read(16)
    stream.seek(max(stream.seek(0, io.SEEK_END) - len(_PARQUET), 0))
    end = stream.read()
    stream.seek(0)
    if start.startswith(_PARQUET) and (start[4:5] == b"\x15" or end == _PARQUET):
        frame = _read_parquet(stream, is_label)
    elif _STATA.match(start):
        frame = read_statistical(stream, "Stata", is_label, encoding, notes)
    elif _SPSS.match(start):
        frame = read_statistical(stream, "SPSS", is_label, encoding, notes)
    else:
        return None
    if frame.shape[1] > MANY_COLUMNS:
        frame = frame.copy()  # This joins the columns into one block.
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        frame = frame.set_axis(pd.RangeIndex(1, len(frame) + 1))
        texts = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.StringDtype)]
        if texts and not is_label(str(texts[0])) and are_names(pd.Index(frame[texts[0]])):
            frame = frame.set_index(texts[0])
    return frame
