"""What a Parquet file would take in memory, judged before it is expanded."""

import io
from typing import IO

import pyarrow as pa
import pyarrow.compute as arrow
from pyarrow.parquet import FileMetaData, ParquetFile

from pca_core.data.limits import SMALL_TEXT_BYTES, check_cells, check_room, check_text

_BATCH_ROWS = 65_536
_FEWEST_BATCH_ROWS = 16


def _text_bytes(cells: pa.Array) -> int:
    """The bytes of all cells, with a dictionary's text counted wherever it is used."""
    if isinstance(cells, pa.ExtensionArray):
        return _text_bytes(cells.storage)
    if isinstance(cells, pa.DictionaryArray):
        lengths = arrow.binary_length(cells.dictionary).take(cells.indices)
        return int(arrow.sum(lengths, min_count=0).as_py())
    if isinstance(cells, pa.StructArray):
        return sum(map(_text_bytes, cells.flatten()))
    return _text_bytes(cells.values) if pa.types.is_nested(cells.type) else int(cells.nbytes)


def _text_size(stream: IO[bytes], metadata: FileMetaData) -> int:
    """The bytes of the file's text. The file states only what it stores, so this reads it."""
    size = 0
    coded, prefixed = set[str](), set[str]()
    longest = 1
    for j, column in enumerate(metadata.schema):
        if "BYTE_ARRAY" not in column.physical_type:
            continue
        for k in range(metadata.num_row_groups):
            chunk = metadata.row_group(k).column(j)
            if column.physical_type == "FIXED_LEN_BYTE_ARRAY":
                size += chunk.num_values * column.length
            elif "DELTA_BYTE_ARRAY" in chunk.encodings:
                prefixed.add(column.path)
                longest = max(longest, chunk.total_uncompressed_size)
            else:
                coded.add(column.path)
    coded -= prefixed
    file = ParquetFile(
        stream, metadata=metadata, read_dictionary=list(coded), arrow_extensions_enabled=False
    )
    # Texts that share their starts cannot be read as a dictionary, so few are read at once.
    few = min(max(SMALL_TEXT_BYTES // longest, _FEWEST_BATCH_ROWS), _BATCH_ROWS)
    for paths, rows in [(coded, _BATCH_ROWS), *(({path}, few) for path in prefixed)]:
        for k in range(metadata.num_row_groups if paths else 0):
            for batch in file.iter_batches(rows, [k], list(paths), use_threads=False):
                size += sum(map(_text_bytes, batch.columns))
    return size


def check_parquet(stream: IO[bytes], metadata: FileMetaData) -> None:
    check_cells(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
    check_room(sum(group.total_byte_size for group in groups))
    # One cell can hold a list of any length.
    lists = [j for j, column in enumerate(metadata.schema) if column.max_repetition_level]
    check_cells(sum(group.column(j).num_values for group in groups for j in lists), 1)
    file_size = stream.seek(0, io.SEEK_END)
    check_text(_text_size(stream, metadata), file_size)
