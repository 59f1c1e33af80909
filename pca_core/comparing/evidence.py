"""The small tables behind a comparison's charts, and both sides' numbers next to each other."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison, compare
from pca_core.data.dataset import Dataset, find_rows
from pca_core.data.names import unique_names
from pca_core.fitting.fit import Fit, component_names
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.steps.fills import MISSING
from pca_core.wording import capitalized

# More columns than this outside a range or a pattern are measurements, and describe no row.
_MOST_DESCRIBING = 30
# The limit of a 64-bit integer.
_LARGEST_WHOLE = 2**63
# So many labels fit beside a row's scores, and so many components on each side of the map.
_LABELS_SHOWN = 6
_COMPONENTS_MAPPED = 6


def leading_shares(fitted: Fit, most: int) -> pd.Series:
    """The shares of up to `most` components that have any variance, by name."""
    size = fitted.rank_within(most)
    return pd.Series(fitted.components(size).shares[:size], component_names(size))


def shares(c: Comparison, most: int = 8) -> pd.DataFrame:
    """The leading components' shares; 0 where a side has no such component."""
    sides = {"A": leading_shares(c.a, most), "B": leading_shares(c.b, most)}
    return pd.concat(sides, axis=1, sort=False).fillna(0)


def all_shares(fitted: Fit) -> pd.Series:
    """Every component's share of the variance, by name."""
    shares = fitted.all_shares
    return pd.Series(shares, component_names(len(shares)))


def weights_of(fitted: Fit, component: int) -> pd.Series:
    """One component's weights, by column. Components count from 0."""
    return pd.Series(fitted.components(component + 1).vectors[:, component], list(fitted.columns))


def loadings_of(fitted: Fit, component: int) -> pd.Series:
    """One component's loadings, by column: its weights times its standard deviation."""
    return weights_of(fitted, component) * float(fitted.components(component + 1).sd[component])


def largest_loadings(fitted: Fit, component: int, most: int) -> pd.Series:
    """The `most` loadings that are largest in absolute value, from high to low."""
    loadings = loadings_of(fitted, component)
    return loadings[loadings.abs().nlargest(most).index].sort_values(ascending=False, kind="stable")


def weights(c: Comparison, component: int) -> pd.DataFrame:
    """One component's weights in the table's order, for the sides that have it."""
    table = pd.DataFrame(index=c.columns)
    a, b = c.weights(component + 1)
    if component < c.a.rank_within(component + 1):
        table["A"] = a[:, component]
    if component < c.b.rank_within(component + 1):
        table["B"] = b[:, component]
    return table


def largest_weights(c: Comparison, component: int, most: int = 8) -> pd.DataFrame:
    """The columns that weigh most in one component, from high to low in B.

    The sides take turns to name them: a side that a few columns dominate has the larger weights,
    and would otherwise name them all.
    """
    table = weights(c, component)
    largest = table.abs().rank(ascending=False, method="first").min(axis=1).nsmallest(most).index
    return table.loc[largest].sort_values(table.columns[-1], ascending=False, kind="stable")


def component_map(c: Comparison) -> pd.DataFrame:
    """The score correlations of the leading components, A's by B's."""
    matrix = c.correlations[:_COMPONENTS_MAPPED, :_COMPONENTS_MAPPED]
    names = map(component_names, matrix.shape)
    rows, columns = (
        [f"{side}: {name}" for name in each] for side, each in zip("AB", names, strict=True)
    )
    return pd.DataFrame(matrix + 0.0, rows, columns)


def spectrum(fitted: Fit) -> pd.DataFrame:
    """Each component's eigenvalue, share and cumulative share."""
    share = fitted.explained_variance_ratio
    return pd.DataFrame(
        {"Eigenvalue": fitted.eigenvalues, "Share": share, "Cumulative": share.cumsum()}
    )


def describing_columns(fitted: Fit) -> list[str]:
    """The labels, and the numeric columns that were set aside, such as an ID or an outcome."""
    data = fitted.data
    recipe = fitted.recipe
    aside = set(recipe.exclude_columns)
    if recipe.column_range or recipe.column_pattern:
        unchosen = set(data.features) - set(fitted.input_columns)
        unchosen -= data.axis.keys()
        if len(unchosen) <= _MOST_DESCRIBING:
            aside |= unchosen
    names = (aside - data.axis.keys()) | set(data.labels)
    return list(data.frame.columns[data.frame.columns.isin(names)])


def _as_read(column: pd.Series) -> pd.Series:
    """Whole numbers without the ".0" that a float would print."""
    if column.dtype.kind != "f":
        return column
    values = column.dropna()
    if ((values % 1 == 0) & (values.abs() < _LARGEST_WHOLE)).all():
        return column.astype("Int64")
    return column


def labeled_scores(
    fitted: Fit, rows: int | None = None, components: int | None = None
) -> pd.DataFrame:
    """The first rows' labels, then their scores. Of a Dask table, those of its sample."""
    data = fitted.data
    size = len(fitted.components(components).sd)
    names = component_names(size)[:components]
    positions = fitted.rows.positions[:rows]
    scores = fitted.score_array(len(names), slice(rows))
    labels = data.frame[describing_columns(fitted)].iloc[positions]
    for name in labels.columns:
        labels[name] = _as_read(labels[name])
    table = pd.concat([labels, pd.DataFrame(scores, labels.index, names)], axis=1)
    # The components keep their names if a label has one of them.
    return table.set_axis(unique_names(table.columns[::-1])[0][::-1], axis=1)


def rows_as_curves(fitted: Fit, most: int = 30) -> tuple[Array, pd.DataFrame]:
    """Some rows' positions, and their values as scaled but not centered, with a column per row."""
    rows = fitted.rows
    which = sample_rows(len(rows.positions), most)
    values = rows.take(which) * fitted.multiplier
    return rows.positions[which], pd.DataFrame(values.T, list(fitted.columns), rows.index[which])


def what_is_left(fitted: Fit) -> list[tuple[str, int, int]]:
    """The numbers of rows and columns after each part of the recipe that changes them."""
    data = fitted.data
    rows = fitted.rows
    cleaned = rows.cleaned
    width = len(cleaned.columns)
    trail = [("As read", data.n_rows, len(data.features))]
    if cleaned.n_chosen < data.n_rows:
        trail.append(("Rows chosen", cleaned.n_chosen, len(data.features)))
    if width < len(data.features):
        trail.append(("Columns chosen", cleaned.n_chosen, width))
    if cleaned.count < cleaned.n_chosen:
        trail.append((capitalized(MISSING["drop"]), cleaned.count, width))
    for stage in rows.stages:
        size = stage.count, len(stage.columns)
        if size != trail[-1][1:] or (cleaned.had_missing and stage.fitted_step.step.fills_missing):
            trail.append((capitalized(stage.fitted_step.step.describe()), *size))
    return trail


def _scores_on(fitted: Fit, component: int) -> pd.Series:
    return pd.Series(fitted.score_array(component + 1)[:, component], fitted.rows.index)


def ranking(fitted: Fit, other: Fit | None, component: int = 0) -> pd.DataFrame:
    """List the rows by their score on a component, counted from 0, from the highest down.

    The columns are `score`, `rank` and `other rank`, which is missing where the other fit lacks
    the row or the component. The other fit is mirrored only where `Comparison.ranks` mirrors
    it. Of a Dask table, the rows are its sample.
    """
    scores, theirs = _scores_on(fitted, component), pd.Series(dtype=float)
    if other and other.rank_within(component + 1) > component:
        theirs = _scores_on(other, component) * compare(fitted, other).direction(component)
    table = scores.sort_values(ascending=False, kind="stable").to_frame("score")
    for heading, values in (("rank", scores), ("other rank", theirs)):
        ranks = values.rank(method="min", ascending=False)
        table[heading] = ranks.reindex(table.index).astype("Int64")
    return table


def moved_most(c: Comparison, component: str, most: int = 10) -> pd.DataFrame:
    """The rows whose rank on a component differs most, with the places that they rise in B."""
    ranks = c.ranks(component)
    rise = ranks["A"] - ranks["B"]
    table = pd.DataFrame({"Rank in A": ranks["A"], "Rank in B": ranks["B"], "Places up": rise})
    return table.loc[rise[rise != 0].abs().nlargest(most).index]


def rows_named(data: Dataset, text: str, most: int) -> list[str]:
    """Return the name of the row called `text`, or else up to `most` names that contain it."""
    if (key := data.naming.key) and text.isdigit():
        text = f"{key} {text}"
    if find_rows(data, [text])[0] >= 0:
        return [text]
    names = data.frame.index.astype(str)
    return list(names[names.str.contains(text, case=False, regex=False)][:most])


def scores_of(
    fits: Mapping[str, Fit],
    names: Collection[str],
    components: Sequence[int],
) -> pd.DataFrame:
    """Some rows' scores, then their labels. A side that lacks a row has NaN."""
    index = pd.Index(list(names))
    scores = {}
    labels = []
    describing = list(dict.fromkeys(n for each in fits.values() for n in describing_columns(each)))
    for side, fitted in fits.items():
        rows = fitted.rows
        which = np.flatnonzero(np.isin(rows.positions, find_rows(fitted.data, names)))
        own = rows.index[which].astype(str)
        values = fitted.score_array(max(components) + 1, which)
        for k in components:
            if k < values.shape[1]:
                scores[k, side] = pd.Series(values[:, k], own).reindex(index)
        frame = fitted.data.frame
        described = frame[[name for name in describing[:_LABELS_SHOWN] if name in frame.columns]]
        labels.append(described.iloc[rows.positions[which]].set_axis(own))
    table = pd.DataFrame({f"PC{k + 1} in {side}": scores[k, side] for k, side in sorted(scores)})
    known = pd.concat(labels).groupby(level=0).first()
    table = pd.concat([table, known.reindex(index)], axis=1)
    return table.set_axis(unique_names(table.columns)[0], axis=1)


def weights_side_by_side(c: Comparison, most: int, as_loadings: bool) -> pd.DataFrame:
    """Tabulate both sides' weights or loadings. A side that lacks a column has NaN."""
    columns = {}
    for k in range(most):
        for side, fitted in (("A", c.a), ("B", c.b)):
            if k < len(fitted.sd):
                values = fitted.vectors[:, k] * (fitted.sd[k] if as_loadings else 1) + 0.0
                columns[f"PC{k + 1} in {side}"] = pd.Series(values, pd.Index(fitted.columns))
    return pd.DataFrame(columns, c.columns)
