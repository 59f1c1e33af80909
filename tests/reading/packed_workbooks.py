"""Writes the formats of workbook that XlsxWriter does not: ods, xls and xlsb."""

import io
import struct
import zipfile


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def ods(value, rows, columns):
    """One sheet, in which one stored value is repeated in every cell."""
    if isinstance(value, str):
        cell = f'office:value-type="string"><text:p>{value}</text:p>'
    else:
        cell = f'office:value-type="float" office:value="{value}">'
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Run">'
        f'<table:table-row table:number-rows-repeated="{rows}">'
        f'<table:table-cell table:number-columns-repeated="{columns}" {cell}</table:table-cell>'
        "</table:table-row></table:table></office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content,
        }
    )


def _compound_file(stream):
    """The container of an xls file: a header, the allocation table, the directory, the stream."""
    end, free, table_sector = -2, -1, -3
    n_data = max(-(-len(stream) // 512), 8)
    n_table = (n_data + 1) // 127 + 1
    first = n_table + 1
    chain = [table_sector] * n_table + [end, *range(first + 1, first + n_data), end]

    def entry(name, kind, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", name, len(name), kind, 1, -1, -1, child, start, size)

    directory = entry("Root Entry", 5, 1, end, 0) + entry("Workbook", 2, -1, first, 512 * n_data)
    return b"".join(
        [
            bytes.fromhex("d0cf11e0a1b11ae1"),
            struct.pack("<16x5H10x2i4x", 62, 3, 0xFFFE, 9, 6, n_table, n_table),
            struct.pack("<5i", 4096, end, 0, end, 0),
            struct.pack("<109i", *range(n_table), *[free] * (109 - n_table)),
            struct.pack(f"<{len(chain)}i", *chain).ljust(512 * n_table, b"\xff"),
            directory.ljust(512, b"\0"),
            stream.ljust(512 * n_data, b"\0"),
        ]
    )


def xls(text, places):
    """One sheet with one shared text, of up to 8,000 letters, at each (row, column)."""

    def record(kind, content=b""):
        return struct.pack("<2H", kind, len(content)) + content

    def start(kind):
        return record(0x809, struct.pack("<2H12x", 0x600, kind))

    def book(sheet_at):
        sheet = record(0x85, struct.pack("<I4B", sheet_at, 0, 0, 3, 0) + b"Run")
        shared = record(0xFC, struct.pack("<2IHB", 1, 1, len(text), 0) + text.encode())
        return start(0x05) + sheet + shared + record(0x0A)

    cells = b"".join(record(0xFD, struct.pack("<2H6x", *place)) for place in places)
    return _compound_file(book(len(book(0))) + start(0x10) + cells + record(0x0A))


def xlsb(text, places):
    """One sheet with one shared text at each (row, column)."""

    def number(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + number(n // 128)

    def record(kind, content=b""):
        return number(kind) + number(len(content)) + content

    def wide(letters):
        return struct.pack("<I", len(letters)) + letters.encode("utf-16-le")

    sheet = record(0x9C, bytes(8) + wide("rId1") + wide("Run"))
    shared = record(0x9F, struct.pack("<2I", 1, 1)) + record(0x13, b"\0" + wide(text))
    cells = b"".join(
        record(0x00, struct.pack("<I13x", row)) + record(0x07, struct.pack("<I8x", column))
        for row, column in places
    )
    return zipped(
        {
            "xl/workbook.bin": sheet + record(0x90) + record(0x9D),
            "xl/_rels/workbook.bin.rels": (
                '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin" '
                'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/'
                'worksheet"/></Relationships>'
            ),
            "xl/sharedStrings.bin": shared,
            "xl/worksheets/sheet1.bin": (
                record(0x94, bytes(16)) + record(0x91) + cells + record(0x92)
            ),
        }
    )
