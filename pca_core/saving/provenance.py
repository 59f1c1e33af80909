"""The table that an analysis was saved on: how to know it, read it alike, and say what changed.

A file's digest tells whether the data changed, and a table's fingerprint whether what was read
changed. Formats 1 to 3 have only the fingerprint, which a corrected misread changes too, so their
notices cannot lay a difference on the data.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from pca_core.arguments import Flag, Number, Text, changed_fields, from_fields, instance
from pca_core.data.dataset import Dataset, as_numbered, rows_are_numbered
from pca_core.data.labels import AMOUNT, GROUPS, roles_of
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.reading.columns import EVERY
from pca_core.reading.options import Decisions, ReadOptions
from pca_core.saving.corrections import corrected_steps
from pca_core.steps import Difference
from pca_core.steps.contract import labels_named
from pca_core.steps.recipe import Recipe
from pca_core.wording import listing

FORMAT = 4
# The first format whose version guessed roles and subjects, and the first that records them.
_GUESSING, _RECORDING = 3, 4
_EIGENVALUES = 3
# Machines and libraries differ in the last digits: relative to an eigenvalue, and to the first.
_TOLERANCE, _ROUNDING = 1e-6, 1e-12
_EITHER = "Either the file has changed, or this version corrects a misread of it."

Reader = Callable[[ReadOptions], Dataset]


def _leading(fit: Fit | InputError) -> tuple[float, ...]:
    """Return the first eigenvalues of a side; none if it cannot be fitted."""
    if isinstance(fit, Fit):
        with suppress(InputError):
            return tuple((fit.components(_EIGENVALUES).sd[:_EIGENVALUES] ** 2).tolist())
    return ()


def _where(key: str) -> str:
    return f"The saved analysis is damaged: “{key}”"


def _text_or_none(about: Mapping[str, Any], key: str) -> str | None:
    return None if about.get(key) is None else Text().checked(about[key], _where(key))


def _list(value: object, key: str) -> list[Any]:
    return instance(value, list, _where(key), "a list")


def _with_labels(options: ReadOptions, names: Collection[str]) -> ReadOptions:
    return replace(options, labels=roles_of(options.labels, [*options.labels, *names]))


def _as_far_as_they_fit(options: ReadOptions, read: Reader) -> ReadOptions:
    """Return the options without the roles of columns that the file lacks."""
    has = read(replace(options, labels=(), names=None, subject=None)).roles
    return replace(
        options,
        labels=roles_of(options.labels, [name for name in options.labels if name in has]),
        names=options.names if options.names in has else None,
        subject=options.subject and (options.subject if options.subject in has else None),
    )


@dataclass(frozen=True)
class Provenance:
    """What identifies the table of a saved analysis, what reading decided, and what came out.

    The fields from `digest` on are empty before format 4. `digest` is that of the file's bytes,
    and None for a table that is no single file. `layout` has the reading options that spell out
    where the cells were found, and `names` is the column that named the rows. `eigenvalues` has
    the first few of side A and of side B.
    """

    format: int
    name: str
    fingerprint: str
    features: tuple[str, ...]
    numbered_rows: bool
    sample_sheet: str | None = None
    second_fingerprint: str | None = None
    digest: str | None = None
    sheet: str | None = None
    layout: ReadOptions = field(default_factory=ReadOptions)
    names: str | None = None
    decisions: Decisions | None = None
    eigenvalues: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def of(
        cls, data: Dataset, fits: Sequence[Fit | InputError], digest: str | None = None
    ) -> "Provenance":
        """Record a table, the fits of sides A and B, and the file's `digest_of`."""
        origin, heading = data.origin, data.frame.index.name
        return cls(
            FORMAT,
            data.name,
            data.fingerprint,
            data.features,
            rows_are_numbered(data),
            origin.sample_sheet,
            data.pairing.second.fingerprint if data.pairing.second else None,
            digest,
            origin.sheet,
            ReadOptions(**origin.layout),
            heading if isinstance(heading, str) else None,
            Decisions.of(data),
            tuple(map(_leading, fits)),
        )

    def document(self) -> dict[str, Any]:
        """Return the value of a saved file's key "data", in JSON's own types."""
        about: dict[str, Any] = {
            "name": self.name,
            "fingerprint": self.fingerprint,
            "numbered_rows": self.numbered_rows,
            "sample_sheet": self.sample_sheet,
            "second_fingerprint": self.second_fingerprint,
        }
        if self.decisions:
            about |= {
                "digest": self.digest,
                "sheet": self.sheet,
                "layout": changed_fields(self.layout),
                "names": self.names,
                "decisions": {**self.decisions, "roles": dict(self.decisions.roles)},
                "eigenvalues": [list(side) for side in self.eigenvalues],
            }
        return about | {"features": list(self.features)}

    @classmethod
    def from_document(cls, about: object, version: int) -> "Provenance":
        """Read the value of the key "data" in a saved file of this format."""
        about = instance(about, dict, _where("data"), "an object")
        known = cls(
            version,
            Text().checked(about.get("name"), _where("name")),
            Text().checked(about.get("fingerprint"), _where("fingerprint")),
            tuple(map(str, _list(about.get("features"), "features"))),
            Flag().checked(about.get("numbered_rows"), _where("numbered_rows")),
            _text_or_none(about, "sample_sheet"),
            _text_or_none(about, "second_fingerprint"),
        )
        if version < _RECORDING:
            return known
        sides = [
            _list(side, "eigenvalues") for side in _list(about.get("eigenvalues"), "eigenvalues")
        ]
        number, where = Number(0), _where("eigenvalues")
        return replace(
            known,
            digest=_text_or_none(about, "digest"),
            sheet=_text_or_none(about, "sheet"),
            layout=from_fields(ReadOptions, about.get("layout"), _where("layout")),
            names=_text_or_none(about, "names"),
            decisions=from_fields(Decisions, about.get("decisions"), _where("decisions")),
            eigenvalues=tuple(tuple(number.checked(x, where) for x in side) for side in sides),
        )

    # Knowing the table

    def _is_same_sheet(self, data: Dataset, digest: str | None) -> bool:
        """Return whether the table was read from the very bytes, and sheet, that were saved on."""
        return digest is not None and (digest, data.origin.sheet) == (self.digest, self.sheet)

    def _absent(self, data: Dataset) -> list[str]:
        return [name for name in self.features if name not in data.roles]

    def _lacking(self, data: Dataset) -> list[str]:
        """Return the fitted columns that the file lacks, not those that reading leaves out."""
        left_out = set(data.origin.left_out)
        return [name for name in self._absent(data) if name not in left_out]

    def _now_labels(self, data: Dataset) -> list[str]:
        return [name for name in self.features if name in data.roles and not data.is_numeric(name)]

    def has_same_rows(self, data: Dataset) -> bool:
        """Return whether this is the saved table, so that a row's number means the same row.

        It also is where version 1.1 fitted a column with words in it, as if those were missing.
        """
        if data.fingerprint == self.fingerprint:
            return True
        words = [name for name in self._now_labels(data) if name in data.labels]
        if self.format >= _GUESSING or data.on_dask or not words:
            return False
        frame = as_numbered(data).frame.copy(deep=False)
        for name in words:
            frame[name] = pd.to_numeric(frame[name], errors="coerce")
        made = data.labels[-1:] if data.guesses.run_length else ()
        labels = [name for name in data.labels if name not in (*words, *made)]
        as_then = Dataset(frame.drop(columns=list(made)), labels=labels, subject=False)
        return as_then.fingerprint == self.fingerprint

    def check(
        self, data: Dataset, recipes: Sequence[Recipe] = (), *, digest: str | None = None
    ) -> None:
        """Refuse a table that lacks its sample sheet, a fitted column, or a label of `recipes`.

        A file is not refused for a column that it has, and that reading now leaves out.
        """
        absent = [] if self._is_same_sheet(data, digest) else self._lacking(data)
        for recipe in recipes:
            labels = [*recipe.keep_rows, *(n for s in recipe.pipeline for n in labels_named(s))]
            absent += [name for name in labels if name not in data.roles]
        lacks_sheet = self.sample_sheet and not data.origin.sample_sheet
        if lacks_sheet and (absent or self.fingerprint != data.fingerprint):
            raise InputError(
                f"The saved analysis was made with the sample sheet {self.sample_sheet}. Add that "
                "first: on the Data page, or with --samples."
            )
        if absent:
            raise InputError(
                f"The saved analysis needs {listing(dict.fromkeys(absent))}, which {data.name} "
                f"lacks. It was made on {self.name}: open that file, or one with the same "
                "columns, first."
            )

    # Reading a file for the analysis

    def reopened(
        self,
        options: ReadOptions,
        read: Reader,
        *,
        digest: str | None,
        sheets: Sequence[str],
        open_sheet: str | None,
        recipes: Sequence[Recipe] | None = None,
    ) -> tuple[ReadOptions, Dataset]:
        """Read a file for this analysis, and return options with which `read` gives that table.

        `options` are the saved ones, `digest` and `sheets` are the file's, and `open_sheet` is
        the sheet on the screen. To insist on a sheet, name only that in `sheets`. `recipes` are
        those of the sides and the pins: if they take no differences, an analysis from before
        subjects were guessed gets the guessed one, which then changes no fit.
        """
        read = cache(read)
        options = replace(options, decided=None)
        if self.format < _GUESSING:
            options = replace(options, columns=EVERY)
        same_file = digest is not None and digest == self.digest and self.sheet in (None, *sheets)
        candidates = self._sheets_to_try(options, read, sheets, open_sheet)
        options = self._best_of(candidates, read, same_file)
        same = self._is_same_sheet(read(options), digest)
        if self.decisions and (same or read(options).fingerprint == self.fingerprint):
            options = _deciding(self.decisions, options, read)
        else:
            options = self._with_listed_columns(options, read)
        if self.format < _RECORDING:
            # NA was a group then, so it stays one in the labels that the recipes read.
            for recipe in recipes or ():
                used = {*recipe.keep_rows, *(n for s in recipe.pipeline for n in labels_named(s))}
                for name in sorted(used.intersection(read(options).guesses.na_as_missing)):
                    options = options.with_role(name, GROUPS)
        if self.format < _GUESSING and options.subject is None and read(options).subject:
            steps = (step for recipe in recipes or () for step in recipe.pipeline)
            if recipes is None or any(isinstance(step, Difference) for step in steps):
                options = replace(options, subject=False)
        return options, read(options)

    def _sheets_to_try(
        self, options: ReadOptions, read: Reader, sheets: Sequence[str], open_sheet: str | None
    ) -> list[ReadOptions]:
        """Return the options for each sheet that may be meant, the likeliest first."""
        saved, default = self.sheet or options.sheet, replace(options, sheet=None)
        if saved in sheets:
            with suppress(InputError):
                if read(options).origin.sheet == saved:
                    return [options]
            return [replace(options, sheet=saved)]
        if open_sheet not in sheets:
            return [default]
        staying = replace(options, sheet=open_sheet)
        return [staying] if len(sheets) == 1 else [staying, default]

    def _attempts(
        self, options: ReadOptions, read: Reader, same_file: bool
    ) -> Iterator[ReadOptions]:
        """Yield ways to read one sheet, beginning with the saved options as they are."""
        yield options
        if same_file:
            with suppress(InputError):
                yield self._with_layout(options, read)
        else:
            unplaced = replace(options, header_row=None)
            unparsed = replace(unplaced, separator=None, decimal=None, encoding=None)
            for each in (options, unplaced, unparsed):
                yield each
                with suppress(InputError):
                    yield _as_far_as_they_fit(each, read)
        # Reading may now leave out columns that were fitted, as other measures of the samples.
        yield replace(options, columns=options.columns or EVERY)

    def _with_layout(self, options: ReadOptions, read: Reader) -> ReadOptions:
        """Return options that find the cells and the row names where they were found."""
        options = replace(options, **changed_fields(self.layout))
        heading = read(options).frame.index.name
        if self.names and heading != self.names:
            return replace(options, names=self.names)
        if isinstance(heading, str) and self.decisions and heading in self.decisions.roles:
            return _with_labels(options, [heading])
        return options

    def _best_of(self, sheets: list[ReadOptions], read: Reader, same_file: bool) -> ReadOptions:
        """Return options that give the saved table, or else the first that give its columns."""
        readable: list[ReadOptions] = []
        for sheet in sheets:
            for options in self._attempts(sheet, read, same_file):
                with suppress(InputError):
                    data = read(options)
                    if data.fingerprint == self.fingerprint:
                        return options
                    readable.append(options)
                    if not (same_file or self._absent(data)):
                        break
        if same_file:
            # A misread was corrected. Keep at least the header row and the like.
            layout = changed_fields(self.layout).items()
            readable.sort(key=lambda options: not layout <= read(options).origin.layout.items())
        fitting = [options for options in readable if not self._lacking(read(options))]
        if self.format < _RECORDING:
            # An earlier version may have taken annotations for samples, or the header for data.
            # Only the fingerprint can tell.
            every, headless = replace(sheets[0], columns=EVERY), replace(sheets[0], header_row=0)
            for options in [every] if fitting else [headless]:
                with suppress(InputError):
                    if read(options).fingerprint == self.fingerprint:
                        return options
        return [*fitting, *readable, *sheets][0]

    def _with_listed_columns(self, options: ReadOptions, read: Reader) -> ReadOptions:
        """Return options that fit the listed columns, and no column known to have been a label."""
        if aside := [name for name in self.features if name in read(options).guesses.set_aside]:
            options = replace(options, measurements=[*options.measurements, *aside])
        data, listed = read(options), set(self.features)
        unlisted = [name for name in data.features if name not in listed]
        if not unlisted or len(unlisted) == len(data.features):
            return options
        if self.decisions:
            roles = {n: self.decisions.roles[n] for n in unlisted if n in self.decisions.roles}
            return replace(options, labels=roles_of(options.labels) | roles)
        if data.fingerprint == self.fingerprint:
            # The version that saved it guessed that these are labels, and this one does not.
            now = Decisions.of(data)
            labeled = Dataset(data.frame, labels=unlisted, subject=False).row_labels
            roles = {**now.roles, **{name: labeled.role(name) for name in unlisted}}
            amounts = [*now.amounts, *(name for name in unlisted if roles[name] == AMOUNT)]
            return replace(options, decided=replace(now, roles=roles, amounts=amounts))
        labeling = _with_labels(options, unlisted)
        return labeling if read(labeling).fingerprint == self.fingerprint else options

    # Saying what changed

    def remarks(
        self,
        data: Dataset,
        recipes: Sequence[Recipe],
        fits: Sequence[Fit | InputError],
        *,
        digest: str | None = None,
    ) -> list[str]:
        """Return the notices on how the fits of sides A and B differ from those that were saved.

        `recipes` are those of A and B and then of any pins, and `digest` is the file's.
        """
        same_cells = self.has_same_rows(data)
        same_file = self._is_same_sheet(data, digest)
        notices = []
        if self.sheet and data.origin.sheet not in (None, self.sheet):
            notices.append(f"It was saved on the sheet {self.sheet}. This is {data.origin.sheet}.")
        if not same_cells:
            notices.append(self._difference(data, same_file))
        notices += self._column_changes(data, same_cells)
        second, comparable = data.pairing.second, fits
        if second and self.second_fingerprint not in (None, second.fingerprint):
            notices.append(
                f"The second table, {second.name}, differs from the one with which this was saved."
                + ("" if self.format >= _RECORDING else f" {_EITHER}")
            )
            if any(isinstance(fit, Fit) and fit.data is second for fit in fits):
                comparable = fits[:1]
        if same_cells or same_file:
            notices += self._changed_eigenvalues(comparable)
        return notices + corrected_steps(self.format, data, recipes, fits)

    def _difference(self, data: Dataset, same_file: bool) -> str:
        if self.format < _RECORDING:
            return (
                f"The table differs from {self.name} as an earlier version read it, when the "
                f"analysis was saved. {_EITHER}"
            )
        if not same_file:
            return f"The data differs from {self.name}, on which the analysis was saved."
        if self.sample_sheet or data.origin.sample_sheet:
            return (
                "The file is the same as when this was saved, but the table differs. "
                "Either the sample sheet has changed, or this version corrects a misread."
            )
        return "The file is the same as when this was saved, but this version reads it differently."

    def _column_changes(self, data: Dataset, same_cells: bool) -> Iterator[str]:
        listed = set(self.features)
        if new := [name for name in data.features if name not in listed]:
            yield f"It adds {listing(new)}, which the recipes include."
        if empty := [name for name in self.features if name in data.empty_columns]:
            yield f"Empty here, and so left out of the fit: {listing(empty)}."
        if absent := self._absent(data):
            yield f"Fitted when it was saved, but left out here: {listing(absent)}."
        if (labels := self._now_labels(data)) and same_cells and self.format < _RECORDING:
            yield (
                f"The version that saved the analysis fitted {listing(labels)}. This version "
                "corrects that: such a column is a label, so the numbers have changed."
            )
        elif labels:
            yield f"Fitted when it was saved, but read as labels here: {listing(labels)}."

    def _changed_eigenvalues(self, fits: Sequence[Fit | InputError]) -> Iterator[str]:
        for side, saved, fit in zip("AB", self.eigenvalues, fits, strict=False):
            for k, (then, now) in enumerate(zip(saved, _leading(fit), strict=False), 1):
                if not np.isclose(now, then, rtol=_TOLERANCE, atol=_ROUNDING * saved[0]):
                    digits = next(d for d in range(4, 18) if f"{now:.{d}g}" != f"{then:.{d}g}")
                    yield (
                        f"Side {side} does not give the numbers that were saved: the eigenvalue "
                        f"of PC{k} was {then:.{digits}g}, and is now {now:.{digits}g}."
                    )
                    break


def _deciding(decisions: Decisions, options: ReadOptions, read: Reader) -> ReadOptions:
    """Return options that give these decisions, and name them only if the guesses do not."""
    now = Decisions.of(read(options))
    # A corrected misread may have changed the rows or the columns.
    decisions = replace(decisions, outline=now.outline)
    return options if now == decisions else replace(options, decided=decisions)
