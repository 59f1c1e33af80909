"""A table inside a gzip or zip file."""

import gzip
import io
import re
import zipfile
import zlib
from functools import partial
from typing import IO

from pca_core.data.limits import MAX_UNPACKED_BYTES, check_room
from pca_core.errors import InputError
from pca_core.reading.delimited import Opener
from pca_core.wording import count, listing

_CHUNK = 2**22
# A workbook is a zip file too, and holds one of these.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def _member(archive: zipfile.ZipFile) -> str:
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not re.search(r"(^|/)(\.[^./]|__MACOSX/)", name)
    ]
    if len(names) != 1:
        raise InputError(
            f"The archive holds {count(len(names), 'file')} ({listing(names) or 'none'}), and it "
            "must hold one table. Unpack it, and open the table."
        )
    return names[0]


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """The size that an archive declares cannot be trusted, so it is measured before it is kept."""
    while stream.read(_CHUNK):
        if stream.tell() > MAX_UNPACKED_BYTES:
            raise InputError(
                f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB. "
                "Unpack it yourself, and open it with pca-lens FILE."
            )
        check_room(stream.tell())
    stream.seek(0)
    return stream.read()


def unpacked(opener: Opener) -> Opener | None:
    """What the archive holds; None for any other file."""
    with opener() as stream:
        start = stream.read(4)
        stream.seek(0)
        try:
            if start.startswith(b"\x1f\x8b"):
                content = _within_limit(gzip.GzipFile(fileobj=stream))
            elif start == b"PK\x03\x04" and zipfile.is_zipfile(stream):
                archive = zipfile.ZipFile(stream)
                if _WORKBOOK_PARTS & set(archive.namelist()) or any(
                    name.startswith("xl/") for name in archive.namelist()
                ):
                    return None
                content = _within_limit(archive.open(_member(archive)))
            else:
                return None
        except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(
                f"The archive cannot be unpacked ({error}). It may be cut short or locked with a "
                "password."
            ) from None
    return partial(io.BytesIO, content)
