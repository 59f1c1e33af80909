"""A visitor's file of new rows. It lives in memory, beside one table, and is never saved."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from dashboard.session.visitors import VISITORS
from dashboard.session.workspace import File
from pca_core import Fit
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.projected import Projected, new_rows
from pca_core.reading.new_rows import read_new_rows
from pca_core.reading.options import ReadOptions

# The rows are kept as each side's steps leave them, besides as they were read.
_SIDES = 2


@dataclass(eq=False)
class NewRows:
    """The rows of the file `name`, read for the table with this `fingerprint`.

    They count toward the server's memory for as long as this object lives.
    """

    name: str
    fingerprint: str
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    _projected: dict[Hashable, Projected] = field(default_factory=dict)

    @classmethod
    def read(
        cls, file: File, data: Dataset, options: ReadOptions, samples: File | None
    ) -> "NewRows":
        """Read a file as `data` was read, if the server has room for it."""
        rows = cls(file.name, data.fingerprint)
        sheet = (samples.source, samples.name) if samples else None
        try:
            with VISITORS.reading(rows):
                read = read_new_rows(data, options, file.source, file.name, sheet)
            size = read.frame.memory_usage(deep=True).sum() + _SIDES * 8 * read.frame.size
            VISITORS.claim(rows, {id(rows): int(size)})
        except InputError as error:
            raise InputError(f"{file.name} was not opened. {error}") from None
        rows.frame, rows.notes = read.frame, tuple(read.notes)
        return rows

    def on(self, fitted: Fit) -> Projected:
        """Project the rows on a fit, unless it is one of the last two."""
        known = self._projected.pop(fitted.cache_key, None)
        if known is None:
            known = new_rows(fitted, self.frame)
        latest = list(self._projected.items())[1 - _SIDES :]
        self._projected = dict([*latest, (fitted.cache_key, known)])
        return known
