"""The check for a few rows that steer a component."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import without_rows
from pca_core.diagnostics.sentinels import is_coded
from pca_core.fitting.fit import Fit
from pca_core.numerics.arrays import Array
from pca_core.wording import listing, number, percent

_FEWEST_ROWS = 8
_COMPONENTS = 3
# Seven robust standard deviations: 1.4826 turns a median deviation into one.
_FAR = 7 * 1.4826
# Shares of a component's variance: of each such row, and of all of them together.
_EACH = 0.05
_TOGETHER = 0.25
# More than one row in this many is a group, not a few outliers.
_RARITY = 20
_NEARBY_ROWS = 3


@dataclass(frozen=True)
class Cell:
    """The value that makes a row far, and what is typical there."""

    row: Hashable
    column: str
    value: float
    typical: float


def _far_rows(scores: Array) -> tuple[Array, Array]:
    """The far rows of one component, farthest first, and every row's share of its variance."""
    distance = np.abs(scores - np.median(scores))
    shares = (scores - scores.mean()) ** 2 / (len(scores) - 1)
    far = np.flatnonzero((distance > _FAR * np.median(distance)) & (shares >= _EACH))
    return far[np.argsort(-shares[far], kind="stable")], shares


def _cell(context: CheckContext, at: int, component: int) -> Cell:
    fitted = context.fitted
    rows = context.fitted.rows
    pulls = fitted.scale(rows.take(np.array([at])))[0] * fitted.vectors[:, component]
    j = int(np.abs(pulls).argmax())
    column = fitted.columns[j]
    candidates = rows.positions[[at]]
    if column not in context.rows.features:
        # A step made this column, so its values are known only as the step gave them.
        made = rows.column(j)
        return Cell(rows.index[[at]].tolist()[0], column, float(made[at]), float(np.median(made)))
    j = context.rows.features.index(column)
    if rows.previous is None:
        typical = float(np.nanmedian(context.some[:, j]))
    else:
        candidates = np.append(candidates, rows.previous[at])
        nearby = slice(max(at - _NEARBY_ROWS, 0), at + _NEARBY_ROWS + 1)
        around = np.union1d(rows.positions[nearby], rows.previous[nearby])
        typical = float(np.median(rows.complete(around)[:, j]))
    # A difference has two rows. The bad cell is the one that stands apart from its surroundings.
    values = rows.complete(candidates)[:, j]
    k = int(np.abs(values - typical).argmax())
    name = context.data.frame.index[candidates].tolist()[k]
    return Cell(name, column, float(values[k]), typical)


def _is_category(context: CheckContext, cell: Cell) -> bool:
    """Whether the cell's column only says yes or no, however rare one of the two is."""
    if cell.column not in context.rows.features:
        return False
    column = context.column(context.rows.features.index(cell.column))
    levels, times = np.unique(column[~np.isnan(column)], return_counts=True)
    return len(levels) == 2 and bool(levels[1] - levels[0] == 1 or times.min() > 1)


def _message(fitted: Fit, cells: list[Cell], share: float, component: int) -> str:
    rows = list(dict.fromkeys(cell.row for cell in cells))
    first = cells[0]
    who = f"Row {rows[0]} alone makes" if len(rows) == 1 else f"Rows {listing(rows)} make"
    where = "typical" if fitted.rows.previous is None else "typical of the rows around it"
    return (
        f"{who} {percent(share)} of PC{component + 1}'s variance. The cell that pulls most is "
        f"{first.column} = {number(first.value)} in row {first.row}, where "
        f"{number(first.typical)} is {where}."
    )


def outlier(context: CheckContext) -> Iterator[Finding]:
    fitted = context.fitted
    if fitted.n_rows < _FEWEST_ROWS:
        return
    size = fitted.rank_within(_COMPONENTS)
    reported: set[Hashable] = set()
    for k, scores in enumerate((fitted.score_array(size) / fitted.sd[:size]).T):
        far, shares = _far_rows(scores)
        cells = {at: _cell(context, at, k) for at in far.tolist()}
        cells = {
            at: cell
            for at, cell in cells.items()
            if cell.row not in reported and not _is_category(context, cell)
        }
        rows = list(dict.fromkeys(cell.row for cell in cells.values()))
        share = min(float(shares[list(cells)].sum()), 1)
        if len(rows) > max(fitted.n_rows // _RARITY, 1) or share < _TOGETHER:
            continue
        reported.update(rows)
        if all(is_coded(context, cell.column, cell.value) for cell in cells.values()):
            continue
        yield context.finding(
            "outlier",
            list(dict.fromkeys(cell.column for cell in cells.values())),
            _message(fitted, list(cells.values()), share, k),
            f"Exclude {'row' if len(rows) == 1 else 'rows'} {listing(rows)}",
            without_rows(rows),
            rows,
        )
