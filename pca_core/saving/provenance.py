"""The table that an analysis was saved on: how to recognize it, reread it, and say what changed.

An analysis must give the numbers that it gave, or say why not. Two hashes tell what happened: the
file's digest changes with its bytes, and the table's fingerprint with the cells that were read.
Formats 1 to 3 have only the fingerprint, which a corrected misread changes too, so their notices
cannot blame the data.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from pca_core.arguments import Flag, Number, Text, changed_fields, from_fields, instance
from pca_core.data.dataset import Dataset, rows_are_numbered
from pca_core.data.labels import AMOUNT, GROUPS, roles_of
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit
from pca_core.reading.columns import EVERY
from pca_core.reading.options import Decisions, ReadOptions
from pca_core.saving.corrections import corrected_steps, fingerprint_in_1_1
from pca_core.steps import Difference
from pca_core.steps.recipe import Recipe, labels_of
from pca_core.wording import listing

FORMAT = 4
# The first format whose version guessed roles and subjects, and the first that records them.
_GUESSING, _RECORDING = 3, 4
_SAVED_EIGENVALUES = 3
# Machines and libraries differ in the last digits: relative to an eigenvalue, and to the first.
_TOLERANCE, _ROUNDING = 1e-6, 1e-12
_EITHER = "Either the file has changed, or this version corrects a misread of it."

Reader = Callable[[ReadOptions], Dataset]


@dataclass(frozen=True)
class Provenance:
    """What identifies the table of a saved analysis, what reading decided, and what came out.

    `features` are the fitted columns. The fields from `digest` on are empty before format 4.
    `digest` is None for a table that is no single file. `layout` has the reading options that say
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
            tuple(map(_leading_eigenvalues, fits)),
        )

    def document(self) -> dict[str, Any]:
        """Return the value of a saved file's key "data", in JSON's own types."""
        about = {key: value for key, value in vars(self).items() if key != "format"}
        about["layout"] = changed_fields(self.layout)
        about["eigenvalues"] = [list(side) for side in self.eigenvalues]
        if decisions := self.decisions:
            about["decisions"] = changed_fields(decisions) | {"roles": dict(decisions.roles)}
        # The longest entry comes last, for a person who opens the file.
        about["features"] = list(about.pop("features"))
        return about

    @classmethod
    def from_document(cls, about: object, version: int) -> "Provenance":
        """Read the value of the key "data" in a saved file of this format."""
        damaged = "The saved analysis is damaged: “{}”".format
        saved = instance(about, dict, damaged("data"), "an object")

        def checked(key: str, check: Callable[[Any, str], Any]) -> Any:
            return check(saved.get(key), damaged(key))

        def texts(*keys: str) -> dict[str, Any]:
            return {key: checked(key, Text().checked) for key in keys if saved.get(key) is not None}

        def listed(key: str) -> list[Any]:
            return instance(saved.get(key), list, damaged(key), "a list")

        known = cls(
            version,
            checked("name", Text().checked),
            checked("fingerprint", Text().checked),
            tuple(map(str, listed("features"))),
            checked("numbered_rows", Flag().checked),
            **texts("sample_sheet", "second_fingerprint"),
        )
        if version < _RECORDING:
            return known
        where = damaged("eigenvalues")
        sides = (instance(side, list, where, "a list") for side in listed("eigenvalues"))
        return replace(
            known,
            **texts("digest", "sheet", "names"),
            layout=checked("layout", partial(from_fields, ReadOptions)),
            decisions=checked("decisions", partial(from_fields, Decisions)),
            eigenvalues=tuple(tuple(Number(0).checked(x, where) for x in side) for side in sides),
        )

    # Recognizing the table

    def has_same_rows(self, data: Dataset) -> bool:
        """Return whether this is the saved table, so that a row's number means the same row."""
        return data.fingerprint == self.fingerprint or (
            self.format < _GUESSING and fingerprint_in_1_1(data, self.features) == self.fingerprint
        )

    def _is_same_file(self, data: Dataset, digest: str | None) -> bool:
        """Return whether the table was read from the very bytes, and sheet, that were saved on."""
        return digest is not None and (digest, data.origin.sheet) == (self.digest, self.sheet)

    def _lacking(self, data: Dataset) -> list[str]:
        """Return the fitted columns that the file lacks, not those that reading leaves out."""
        in_file = {*data.roles, *data.origin.left_out}
        return [name for name in self.features if name not in in_file]

    def check(self, data: Dataset, *, digest: str | None = None) -> None:
        """Refuse a table that lacks its sample sheet or a fitted column."""
        lacking = [] if self._is_same_file(data, digest) else self._lacking(data)
        lacks_sheet = self.sample_sheet and not data.origin.sample_sheet
        if lacks_sheet and (lacking or self.fingerprint != data.fingerprint):
            raise InputError(
                f"The saved analysis was made with the sample sheet {self.sample_sheet}. Add that "
                "first: on the Data page, or with --samples."
            )
        if lacking:
            raise InputError(
                f"The saved analysis needs {listing(lacking)}, which {data.name} lacks. It was "
                f"made on {self.name}: open that file, or one with the same columns, first."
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
        recipes: Sequence[Recipe] = (),
    ) -> tuple[ReadOptions, Dataset]:
        """Read a file for this analysis, and return options with which `read` gives that table.

        First the cells are found, and then the columns get the roles that they had. `options` and
        `recipes` are the saved ones, `digest` and `sheets` are the file's, and `open_sheet` is the
        sheet on the screen. To insist on a sheet, name only that in `sheets`.
        """
        read = cache(read)
        columns = EVERY if self.format < _GUESSING else options.columns
        options = replace(options, columns=columns, decided=None)
        same_file = digest is not None and digest == self.digest and self.sheet in (None, *sheets)
        options = self._find_cells(self._sheets(options, read, sheets, open_sheet), read, same_file)

        data = read(options)
        same = self._is_same_file(data, digest) or data.fingerprint == self.fingerprint
        if self.decisions and same:
            today = Decisions.of(data)
            # A corrected misread may have changed the outline.
            decided = replace(self.decisions, outline=today.outline)
            options = options if decided == today else replace(options, decided=decided)
        else:
            options = self._with_saved_features(options, read)

        if self.format < _RECORDING:
            # NA was a group then, so it stays one in the labels that the recipes read.
            used = {name for recipe in recipes for name in labels_of(recipe)}
            for name in sorted(used.intersection(read(options).guesses.na_as_missing)):
                options = options.with_role(name, GROUPS)
        # No subject was guessed then, and differences are the one step that a subject changes.
        differences = any(isinstance(s, Difference) for recipe in recipes for s in recipe.pipeline)
        if self.format < _GUESSING and differences and read(options).subject:
            options = replace(options, subject=options.subject or False)
        return options, read(options)

    def _sheets(
        self, options: ReadOptions, read: Reader, sheets: Sequence[str], open_sheet: str | None
    ) -> list[ReadOptions]:
        """Return options for the saved sheet or, if it is gone, for the open and the default."""
        if (saved := self.sheet or options.sheet) in sheets:
            guessed = _attempt(read, options)
            is_guessed = guessed and guessed.origin.sheet == saved
            return [options if is_guessed else replace(options, sheet=saved)]
        on_open, on_default = replace(options, sheet=open_sheet), replace(options, sheet=None)
        if open_sheet not in sheets:
            return [on_default]
        return [on_open] if len(sheets) == 1 else [on_open, on_default]

    def _ways_to_read(
        self, options: ReadOptions, read: Reader, same_file: bool
    ) -> Iterator[ReadOptions]:
        """Yield options for one sheet: the saved ones, and then ever further from those."""
        yield options
        if same_file:
            # A guess has changed, so spell out where the cells and the row names were found.
            exact = replace(options, **changed_fields(self.layout))
            if data := _attempt(read, exact):
                heading = data.frame.index.name
                if self.names and heading != self.names:
                    exact = replace(exact, names=self.names)
                elif self.decisions and heading in self.decisions.roles:
                    exact = _with_labels(exact, [str(heading)])
                yield exact
        else:
            # Another file may have another title line or separator, or lack a label.
            any_header = replace(options, header_row=None)
            any_text = replace(any_header, separator=None, decimal=None, encoding=None)
            for each in (options, any_header, any_text):
                yield each
                if data := _attempt(read, replace(each, labels=(), names=None, subject=None)):
                    yield _without_absent_roles(each, data.roles)
        # Reading may now leave out columns that were fitted, as other measures of the samples.
        yield replace(options, columns=options.columns or EVERY)

    def _find_cells(self, sheets: list[ReadOptions], read: Reader, same_file: bool) -> ReadOptions:
        """Return options that give the saved table, or else the first that give its columns."""
        readable = []
        for sheet in sheets:
            for options in self._ways_to_read(sheet, read, same_file):
                if data := _attempt(read, options):
                    if data.fingerprint == self.fingerprint:
                        return options
                    readable.append(options)
                    if self.digest and not same_file and data.roles.keys() >= {*self.features}:
                        break  # The data has changed, so further readings would only take time.
        if same_file:
            # A misread was corrected. Prefer to keep at least the header row and the like.
            layout = changed_fields(self.layout).items()
            readable.sort(key=lambda options: not layout <= read(options).origin.layout.items())
        complete = [options for options in readable if not self._lacking(read(options))]
        if not complete and self.format < _RECORDING:
            # An earlier version may have taken the header for data. Only the fingerprint can tell.
            headless = replace(sheets[0], header_row=0)
            if (data := _attempt(read, headless)) and data.fingerprint == self.fingerprint:
                return headless
        return [*complete, *readable, *sheets][0]

    def _with_saved_features(self, options: ReadOptions, read: Reader) -> ReadOptions:
        """Return options that fit the saved features, and no column known to have been a label."""
        if aside := [name for name in self.features if name in read(options).guesses.set_aside]:
            options = replace(options, measurements=[*options.measurements, *aside])
        data, saved = read(options), set(self.features)
        extra = [name for name in data.features if name not in saved]
        if not extra or len(extra) == len(data.features):
            return options
        if self.decisions:
            roles = {n: self.decisions.roles[n] for n in extra if n in self.decisions.roles}
            return replace(options, labels=roles_of(options.labels) | roles)
        if data.fingerprint == self.fingerprint:
            # The version that saved it guessed that these are labels, and this one does not.
            today = Decisions.of(data)
            labels = Dataset(data.frame, labels=extra, subject=False).row_labels
            roles = {**today.roles, **{name: labels.role(name) for name in extra}}
            amounts = [*today.amounts, *(name for name in extra if roles[name] == AMOUNT)]
            return replace(options, decided=replace(today, roles=roles, amounts=amounts))
        labeled = _with_labels(options, extra)
        return labeled if read(labeled).fingerprint == self.fingerprint else options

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
        same_cells, same_file = self.has_same_rows(data), self._is_same_file(data, digest)
        notices = []
        if self.sheet and data.origin.sheet not in (None, self.sheet):
            notices.append(f"It was saved on the sheet {self.sheet}. This is {data.origin.sheet}.")
        if not same_cells:
            notices.append(self._why_cells_differ(data, same_file))
        notices += self._changed_columns(data, same_cells)
        second, comparable = data.pairing.second, fits
        if second and self.second_fingerprint not in (None, second.fingerprint):
            notice = (
                f"The second table, {second.name}, differs from the one with which this was saved."
            )
            notices.append(f"{notice} {_EITHER}" if self.format < _RECORDING else notice)
            if any(isinstance(fit, Fit) and fit.data is second for fit in fits):
                comparable = fits[:1]
        if same_cells or same_file:
            notices += self._changed_eigenvalues(comparable)
        return notices + corrected_steps(self.format, data, recipes, fits)

    def _why_cells_differ(self, data: Dataset, same_file: bool) -> str:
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

    def _changed_columns(self, data: Dataset, same_cells: bool) -> Iterator[str]:
        listed = set(self.features)
        if new := [name for name in data.features if name not in listed]:
            yield f"It adds {listing(new)}, which the recipes include."
        if empty := [name for name in self.features if name in data.empty_columns]:
            yield f"Empty here, and so left out of the fit: {listing(empty)}."
        if absent := [name for name in self.features if name not in data.roles]:
            yield f"Fitted when it was saved, but left out here: {listing(absent)}."
        labels = [n for n in self.features if n in data.roles and not data.is_numeric(n)]
        if labels and same_cells and self.format < _RECORDING:
            yield (
                f"The version that saved the analysis fitted {listing(labels)}. This version "
                "corrects that: such a column is a label, so the numbers have changed."
            )
        elif labels:
            yield f"Fitted when it was saved, but read as labels here: {listing(labels)}."

    def _changed_eigenvalues(self, fits: Sequence[Fit | InputError]) -> Iterator[str]:
        for side, saved, fit in zip("AB", self.eigenvalues, fits, strict=False):
            for k, (then, now) in enumerate(zip(saved, _leading_eigenvalues(fit), strict=False), 1):
                if not np.isclose(now, then, rtol=_TOLERANCE, atol=_ROUNDING * saved[0]):
                    digits = next(d for d in range(4, 18) if f"{now:.{d}g}" != f"{then:.{d}g}")
                    yield (
                        f"Side {side} does not give the numbers that were saved: the eigenvalue "
                        f"of PC{k} was {then:.{digits}g}, and is now {now:.{digits}g}."
                    )
                    break


def _leading_eigenvalues(fit: Fit | InputError) -> tuple[float, ...]:
    """Return the first eigenvalues of a side; none if it cannot be fitted."""
    if isinstance(fit, Fit):
        with suppress(InputError):
            sd = fit.components(_SAVED_EIGENVALUES).sd[:_SAVED_EIGENVALUES]
            return tuple((sd**2).tolist())
    return ()


def _attempt(read: Reader, options: ReadOptions) -> Dataset | None:
    """Return the table that these options give, or None if the file cannot be read with them."""
    with suppress(InputError):
        return read(options)
    return None


def _with_labels(options: ReadOptions, names: Collection[str]) -> ReadOptions:
    return replace(options, labels=roles_of(options.labels, [*options.labels, *names]))


def _without_absent_roles(options: ReadOptions, present: Collection[str]) -> ReadOptions:
    """Return the options without the roles of columns that the file lacks."""
    return replace(
        options,
        labels=roles_of(options.labels, [name for name in options.labels if name in present]),
        names=options.names if options.names in present else None,
        subject=options.subject if options.subject in (False, *present) else None,
    )
