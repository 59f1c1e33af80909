"""The check for a few rows that steer a component."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from pca_core.comparing.comparison import compare
from pca_core.comparing.facts import SAME_PICTURE
from pca_core.diagnostics.finding import CheckContext, Finding
from pca_core.diagnostics.fixes import Fix, without_rows
from pca_core.diagnostics.sentinels import is_coded
from pca_core.errors import InputError, caught
from pca_core.fitting.fit import Fit
from pca_core.fitting.outliers import leading_column, outlier_names, outliers
from pca_core.wording import listing, number, percent

# Under differences, a value is compared with this many rows on each side of it.
_NEARBY_ROWS = 3


@dataclass(frozen=True)
class _Cell:
    """The value that makes a row far, and what is typical there."""

    row: Hashable
    column: str
    value: float
    typical: float


def _cell(context: CheckContext, index: int, component: int) -> _Cell:
    """Find the cell that adds most to the score of the fit's row at `index`."""
    fitted, rows = context.fitted, context.fitted.rows
    j = leading_column(fitted, index, component)
    column = fitted.columns[j]
    candidates = rows.positions[[index]]
    if column not in context.rows.features:
        # A step made this column, so its values are known only as the step gave them.
        made = rows.column(j)
        return _Cell(
            rows.index[[index]].tolist()[0], column, float(made[index]), float(np.median(made))
        )
    j = context.rows.features.index(column)
    if rows.previous is None:
        typical = float(np.nanmedian(context.some[:, j]))
    else:
        candidates = np.append(candidates, rows.previous[index])
        nearby = slice(max(index - _NEARBY_ROWS, 0), index + _NEARBY_ROWS + 1)
        around = np.union1d(rows.positions[nearby], rows.previous[nearby])
        typical = float(np.median(rows.complete(around)[:, j]))
    # A difference has two rows. The bad cell is the one that stands apart from its surroundings.
    values = rows.complete(candidates)[:, j]
    k = int(np.abs(values - typical).argmax())
    name = context.data.frame.index[candidates].tolist()[k]
    return _Cell(name, column, float(values[k]), typical)


def _effect_on_others(fitted: Fit, fix: Fix, is_one: bool) -> str:
    """Refit without the outliers, and say whether the other rows then lie in another pattern."""
    after = caught(fitted.refit, fix(fitted.recipe))
    if isinstance(after, InputError):
        return ""
    if compare(fitted, after).agreement.correlation < SAME_PICTURE:
        return f"Without {'it' if is_one else 'them'}, the other rows form another pattern."
    squeeze = "it only squeezes" if is_one else "they only squeeze"
    return f"The other rows keep their pattern: {squeeze} the plot."


def outlier(context: CheckContext) -> Iterator[Finding]:
    """Report the rows or subjects that make PC1 or PC2, unless they hold a reported code."""
    fitted = context.fitted
    reported: set[Hashable] = set()
    for k in (0, 1):
        if not (found := outliers(fitted, k)):
            continue
        if found.are_subjects:
            cells = [_cell(context, found.indices[0], k)]
            rows = fitted.rows.index[np.sort(found.indices)].tolist()
            names = list(dict.fromkeys(outlier_names(fitted, found)))
            who = listing(names)
        else:
            cells = [_cell(context, index, k) for index in found.indices]
            rows = list(dict.fromkeys(cell.row for cell in cells))
            names = list(map(str, rows))
            who = f"{'rows' if rows[1:] else 'row'} {listing(rows)}"
        if reported.issuperset(rows) or all(is_coded(context, c.column, c.value) for c in cells):
            continue
        reported.update(rows)
        fix, first = without_rows(rows), cells[0]
        where = "typical" if fitted.rows.previous is None else "typical of the rows around it"
        effect = _effect_on_others(fitted, fix, len(names) == 1)
        yield context.finding(
            "outlier",
            list(dict.fromkeys(cell.column for cell in cells)),
            f"{percent(found.share)} of PC{k + 1}'s variance comes from {who} alone.",
            f"Exclude {who}",
            fix,
            rows,
            detail=(
                f"{effect} The most extreme score owes most to {first.column} = "
                f"{number(first.value)} in row {first.row}, where {number(first.typical)} is "
                f"{where}."
            ).strip(),
            # The axis title names these rows, so the finding is never folded away.
            serious=True,
        )
