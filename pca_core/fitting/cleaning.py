"""Cleaning: the rows and columns that a recipe keeps, before any step runs.

Rows are chosen by label and by name, and columns by name, range, missing values and variance.
Missing-value codes become NaN. Rows with a missing value are then dropped, unless a step fills
them, and a `Loss` records how many.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset, find_rows
from pca_core.data.features import is_number_type, single_precision
from pca_core.data.labels import ID, Codes, RowLabels, date_ranks
from pca_core.data.limits import MAX_SEARCHED_LABELS
from pca_core.data.subjects import within_subjects
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array, as_slice
from pca_core.numerics.moments import Profile
from pca_core.steps.contract import Block, Columns
from pca_core.steps.recipe import Recipe, codes_of
from pca_core.wording import count, listing

# A convention: the loss of one or two rows says nothing about their group.
_SMALLEST_GROUP = 3


def check_features(data: Dataset, names: Iterable[str], others: Collection[str] = ()) -> None:
    """Raise unless each name is one of the table's features, or among the `others`."""
    unknown = [name for name in names if not data.is_numeric(name) and name not in others]
    if unknown:
        raise InputError(
            f"The recipe names {listing(dict.fromkeys(unknown))}, but the table has no such "
            f"numeric column. It has {listing(data.features, 6)}."
        )


def labels_under(data: Dataset, recipe: Recipe) -> RowLabels:
    """Return the table's columns as labels, with the recipe's missing-value codes left empty.

    A list of codes covers every numeric column but the IDs and the subject. In a label it spares
    0, which there is a group, a dose or a day, and never a reading below the detection limit.
    """
    if not recipe.missing_codes:
        return data.row_labels
    return _coded_labels(data, Recipe(missing_codes=recipe.missing_codes))


@cached(4)
def _coded_labels(data: Dataset, recipe: Recipe) -> RowLabels:
    labels = data.row_labels
    numeric = [name for name in data.labels if is_number_type(data.frame[name].dtype)]
    single = data.numbers.single
    codes = {name: stored_codes(recipe, name, single) for name in (*data.features, *numeric)}
    if not isinstance(recipe.missing_codes, Mapping):
        for name in numeric:
            identifies = name == data.subject or labels.is_given(name, ID)
            codes[name] = [] if identifies else [code for code in codes[name] if code != 0]
    return labels.with_codes({name: each for name, each in codes.items() if each})


def choose_rows(data: Dataset, recipe: Recipe) -> Array:
    """A mask of the rows that the recipe keeps by label and by name."""
    keep = np.ones(len(data.frame), bool)
    for label, wanted in recipe.keep_rows.items():
        labels = labels_under(data, recipe)
        text = labels.text(label)
        keep &= text.isin(labels.values_named(label, wanted)).to_numpy()
        if not keep.any():
            raise InputError(
                f"No row is left with {label} = {listing(wanted) or 'nothing'}. "
                f"Its values are {listing(text.unique(), 6)}."
            )
    if recipe.exclude_rows:
        found = find_rows(data, recipe.exclude_rows)
        if unknown := [name for name, at in zip(recipe.exclude_rows, found, strict=True) if at < 0]:
            raise InputError(
                f"There is no row named {listing(unknown)} to exclude. "
                f"Row names look like {data.frame.index[0]}."
            )
        keep[found] = False
    return keep


def choose_columns(data: Dataset, recipe: Recipe, profile: Callable[[], Profile]) -> Array:
    """The positions of the features that the recipe keeps. `profile` is of the chosen rows."""
    excluded = set(recipe.exclude_columns)
    keep = np.array([name not in excluded for name in data.features], bool)

    def narrow(mask: Array | list[bool] | bool, why: str) -> None:
        keep[:] &= mask
        if not keep.any():
            raise InputError(f"No column is left: {why}")

    narrow(True, "all are excluded. Put at least one back.")
    if recipe.column_range:
        low, high = recipe.column_range
        numbered = data.numbers.numbered
        if not numbered:
            raise InputError(
                "A range of columns needs column names that are numbers, such as wavelengths. "
                "Use a name pattern instead."
            )
        axis = np.array([numbered.get(name, np.nan) for name in data.features])
        first, last = np.nanmin(axis), np.nanmax(axis)
        span = f"the names run from {first:g} to {last:g}, not {low:g} to {high:g}."
        narrow((axis >= low) & (axis <= high), span)
    if recipe.column_pattern:
        # Only * and ? are wildcards; brackets are common in column names.
        pattern = recipe.column_pattern.lower().replace("[", "[[]")
        matches = [fnmatchcase(name.lower(), pattern) for name in data.features]
        narrow(matches, f"none is named {recipe.column_pattern}. Use * for any text.")
    if recipe.max_missing is not None or recipe.most_variable:
        columns = profile()
        if recipe.max_missing is not None:
            allowed = recipe.max_missing * columns.rows * (1 + 1e-12)
            within_limit = (columns.rows - columns.counts <= allowed) & (columns.counts > 0)
            narrow(within_limit, "all have more missing values than the recipe allows.")
        if recipe.most_variable:
            ranked = np.argsort(-np.where(keep, columns.sd, -1), kind="stable")
            keep[ranked[recipe.most_variable :]] = False
    return np.flatnonzero(keep)


def row_order(data: Dataset, labels: RowLabels, name: str | None, chosen: Array) -> Array:
    """The positions of the rows, dropped ones included, sorted by the named column.

    Each subject's rows are a sequence of their own, and -1 stands between two.
    """
    subjects = data.subjects()
    if name is None:
        return within_subjects(np.arange(len(data.frame)), subjects)
    column = labels.column(name)
    dated = column.notna().to_numpy()
    if (undated := chosen & ~dated).any():
        raise InputError(
            f"{name} is empty in {count(int(undated.sum()), 'row')} "
            f"({listing(column.index[undated])}), so the order is unknown. Exclude them."
        )
    column = column[dated]
    sortable = column.dtype.kind in "iufM"
    ranks = (
        column.rank(method="dense").to_numpy() if sortable else date_ranks(column.astype(str), name)
    )
    if subjects is not None:
        ranks = subjects[dated] * (len(ranks) + 1) + ranks
    kept = chosen[dated]
    if (twice := pd.Series(ranks[kept]).duplicated().to_numpy()).any():
        raise InputError(
            f"{name} repeats {column[kept][twice].iloc[0]}, so the order is ambiguous. "
            "Keep the rows of one series, or use the file's order."
        )
    # Another series' row on the same date does not come between two rows of this one.
    relevant = kept | ~np.isin(ranks, ranks[kept])
    order = np.flatnonzero(dated)[relevant][np.argsort(ranks[relevant], kind="stable")]
    return within_subjects(order, subjects)


def stored_codes(recipe: Recipe, column: str, single: Collection[str]) -> list[float]:
    """A column's missing-value codes, also as 32-bit floats if it is among the `single` ones."""
    codes = list(codes_of(recipe, column))
    if column in single:
        with np.errstate(over="ignore"):
            codes += [float(np.float32(code)) for code in codes]
    return codes


def blank_codes(
    block: Array, recipe: Recipe, columns: Sequence[str], single: Collection[str]
) -> Array:
    """Return the values with NaN for each of the recipe's missing-value codes."""
    if not recipe.missing_codes:
        return block
    block = block.copy(order="K")
    for j, column in enumerate(columns):
        for code in stored_codes(recipe, column, single):
            block[block[:, j] == code, j] = np.nan
    return block


def read_features(
    data: Dataset, recipe: Recipe, columns: Columns, indices: Array, positions: Array
) -> Array:
    """Read rows of a table in memory. `indices` locates the columns among its features."""
    values = data.numbers.read(as_slice(positions), indices)
    return blank_codes(values, recipe, columns.names, data.numbers.single)


def read_frame(recipe: Recipe, columns: Columns, codes: Codes, frame: pd.DataFrame) -> Block:
    """Clean a Dask partition or a frame of new rows, as the fitted table was cleaned.

    `codes` are the missing-value codes of that table's labels.
    """
    labels = RowLabels(frame, codes=codes)
    keep = np.ones(len(frame), bool)
    for label, wanted in recipe.keep_rows.items():
        keep &= labels.text(label).isin(wanted).to_numpy()
    values = frame[list(columns.names)].to_numpy(float, na_value=np.nan)
    infinite = np.isinf(values)
    if infinite.any():
        values = np.where(infinite, np.nan, values)
    values = blank_codes(values, recipe, columns.names, single_precision(frame))
    if not recipe.fills_missing:
        keep &= ~np.isnan(values).any(axis=1)
    block = Block(values, columns, np.arange(len(frame)), labels)
    return block if keep.all() else block.pick(keep)


class TooFewCompleteRows(InputError):
    """Too few complete rows are left for a PCA. Filling the missing values would cure that."""


def check_enough_rows(left: int, before: int, columns: Columns, n_missing: Array) -> None:
    """Raise unless two rows are `left` of those chosen `before` incomplete ones were dropped."""
    if left >= 2:
        return
    if before < 2:
        raise InputError(
            f"A PCA needs at least two rows, and there is {'one' if before else 'none'}."
        )
    most_missing = np.argsort(-n_missing, kind="stable")[: np.count_nonzero(n_missing)]
    worst = [f"{columns.names[j]} ({n_missing[j]:,})" for j in most_missing]
    raise TooFewCompleteRows(
        f"A PCA needs at least two complete rows, and {'only one' if left else 'none'} of the "
        f"{before:,} is. The most missing values are in {listing(worst)}. Fill them, or exclude "
        "columns."
    )


@dataclass(frozen=True)
class Loss:
    """Missing values drop `lost` of `rows` rows: of all chosen rows, or of a label's `group`."""

    lost: int
    rows: int
    label: str = ""
    group: str = ""

    @property
    def share(self) -> float:
        return self.lost / self.rows

    @property
    def words(self) -> str:
        if not self.label:
            return f"{self.lost:,} of {count(self.rows, 'row')}"
        some = "all" if self.lost == self.rows else f"{self.lost:,} of the"
        return f"{some} {self.rows:,} rows with {self.label} = {self.group}"


def worst_group_loss(
    data: Dataset, labels: RowLabels, chosen: Array, kept: Array, total: Loss
) -> Loss | None:
    """Among the groups that lose most of their rows to missing values, find the one hit hardest.

    `chosen` and `kept` are the rows' positions before and after the loss. A group's excess over
    the `total` rate decides, so that a tiny group hides no large one.
    """
    dropped = ~np.isin(chosen, kept)
    found = []
    for label in data.labels[:MAX_SEARCHED_LABELS]:
        # One subject is no group, and naming it would hide the others that are lost.
        if labels.is_continuous(label) or label == data.subject:
            continue
        groups, names = labels.groups(label, chosen)
        rows, lost = np.bincount(groups), np.bincount(groups, dropped).astype(int)
        mostly_lost = (2 * lost > rows) & (rows >= _SMALLEST_GROUP) & (rows < len(chosen))
        for k in np.flatnonzero(mostly_lost):
            found.append(Loss(int(lost[k]), int(rows[k]), label, str(names[k])))
    return max(found, key=lambda each: each.lost - total.share * each.rows, default=None)


def on_both_sides(a: tuple[Loss, ...], b: tuple[Loss, ...]) -> list[str]:
    """Say which rows missing values drop from the two sides of a comparison."""
    sides = {"On both sides": a} if a == b else {"In A": a, "In B": b}
    return [
        f"{where}, missing values drop {', including '.join(loss.words for loss in side)}."
        for where, side in sides.items()
        if side
    ]
