"""The calls into the native libraries that expand a file: calamine, Arrow and ReadStat.

`binary_files` runs this file as a script, in a process of its own. It imports nothing of
`pca_core`, and each function imports only its own library, so that the process starts quickly.
"""

import io
import os
import pickle
import sys
import zipfile
from types import SimpleNamespace
from typing import Any
from xml.etree import ElementTree

Cells = list[list[Any]]


def worksheets(content: bytes, corner: int) -> dict[str, tuple[bool, Cells]]:
    """Return whether each worksheet is visible, and its first `corner` rows and columns.

    The cells serve to choose among worksheets, so those of an only one are not read.
    """
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]

    def corner_of(name: str) -> Cells:
        if not corner or len(sheets) == 1:
            return []
        return [row[:corner] for row in book.get_sheet_by_name(name).to_python(nrows=corner)]

    return {s.name: (s.visible == SheetVisibleEnum.Visible, corner_of(s.name)) for s in sheets}


def _cells(content: bytes, name: str) -> Cells:
    from python_calamine import CalamineWorkbook

    sheet = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name(name)
    cells = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in cells[top + 1 : bottom + 1]:
            if left < len(row) and any(cell != "" for cell in row):
                row[left] = cells[top][left]
    return cells


def _markup(content: bytes, name: str) -> tuple[bytes, bytes]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        book = archive.read("xl/workbook.xml")
        sheets = ElementTree.fromstring(book).iterfind(".//{*}sheet")
        found = next(each for each in sheets if each.get("name") == name)
        key = next(value for attribute, value in found.items() if attribute.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}"), book
    except (zipfile.BadZipFile, KeyError, StopIteration, ElementTree.ParseError):
        return b"", b""


def worksheet(content: bytes, name: str) -> tuple[Cells, bytes, bytes]:
    """Return a sheet's cells, its XML and the workbook's XML.

    A cell that is merged over several rows holds its value in each. The XML has the hidden rows,
    errors and formulas, which calamine does not report. It is empty for any format but xlsx.
    """
    return _cells(content, name), *_markup(content, name)


def parquet(content: bytes) -> bytes:
    """Return a Parquet file's table in Arrow's stream format, which is read without a copy."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(pa.BufferReader(content)).read()
    # No `with`: a stream that cannot grow closes itself, and the writer's failure to close it
    # would hide the `MemoryError`.
    writer = pa.ipc.new_stream(stream := io.BytesIO(), table.schema)
    writer.write_table(table)
    writer.close()
    return stream.getvalue()


def statistical(content: bytes, kind: str, encoding: str | None) -> tuple[Any, SimpleNamespace]:
    """Return the data frame of a file of the `kind` Stata or SPSS, and pyreadstat's metadata."""
    import pyreadstat

    read = pyreadstat.read_dta if kind == "Stata" else pyreadstat.read_sav
    frame, about = read(io.BytesIO(content), dates_as_pandas_datetime=True, encoding=encoding)
    return frame, SimpleNamespace(**vars(about))


def _answer() -> None:
    """Print the process's ID, read one call, and write its result and its error message."""
    if sys.platform != "win32":
        import resource

        # A core dump would write an upload to the disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    print(os.getpid(), flush=True)
    path, function, arguments = pickle.load(sys.stdin.buffer)
    sys.path += path  # A notebook may have added the folder that holds the libraries.
    answer: tuple[object, str | None]
    try:
        answer = globals()[function](*arguments), None
    except MemoryError:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        answer = None, str(error)
    pickle.dump(answer, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _answer()
