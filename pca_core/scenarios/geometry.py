"""PCA in two dimensions, one step at a time, and what other tools print for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from pca_core.data.cache import cached
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.fit import Fit, fit
from pca_core.fitting.stages import Stage, prepare
from pca_core.numerics.arrays import Array, sample_rows
from pca_core.numerics.moments import column_norms
from pca_core.steps.recipe import DEFAULT, Recipe, cleaning

_MOST_POINTS = 300
# Sizes between these are written without an exponent.
WRITTEN_IN_FULL = (1e-9, 1e15)
# The clearest pair is sought among a sample of this many columns.
_MOST_CANDIDATES = 200
# Not symmetric, so its eigenvectors are not at right angles as a covariance matrix's are.
TEXTBOOK_MATRIX = np.array([[2.0, -4.0], [-1.0, -1.0]])


def in_full(value: float, digits: int = 4) -> str:
    """Write a number as 648,260 or 0.00006483, for a reader who is new to exponents."""
    least, most = WRITTEN_IN_FULL
    if not least <= abs(value) < most:
        return f"{value + 0.0:.{digits}g}"
    decimals = max(digits - 1 - int(np.floor(np.log10(abs(value)))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def direction(degrees: float | Array) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def angle_of(vector: Array) -> float:
    """A line's angle from the first axis, from 0 to 180 degrees."""
    return float(np.degrees(np.arctan2(vector[1], vector[0])) % 180)


def eigen_lines(matrix: Array) -> list[tuple[float, float]]:
    """Each eigenvalue of a 2 by 2 matrix with its line's angle, largest first."""
    values, vectors = np.linalg.eig(matrix)
    return sorted(
        ((float(v.real), angle_of(w.real)) for v, w in zip(values, vectors.T, strict=True)),
        reverse=True,
    )


@dataclass(frozen=True, eq=False)
class Plane:
    """The PCA of two columns."""

    fitted: Fit

    @cached_property
    def drawn(self) -> tuple[pd.Index, Array]:
        """The names and the preprocessed values of the rows to draw."""
        rows = self.fitted.rows
        which = sample_rows(len(rows.positions), _MOST_POINTS)
        return rows.index[which], self.fitted.scale(rows.take(which))

    @property
    def titles(self) -> tuple[str, str]:
        unit = " (standardized)" if (self.fitted.recipe.scale == "standard") else ""
        return self.fitted.columns[0] + unit, self.fitted.columns[1] + unit

    @property
    def rotation(self) -> Array:
        """The eigenvectors, with PC2 a quarter turn left of PC1: its other sign would mirror."""
        cos, sin = self.fitted.vectors[:, 0]
        return np.array([[cos, -sin], [sin, cos]])

    def rebuilt(self, points: Array) -> Array:
        """Reconstruct the points from PC1 alone."""
        first = self.fitted.vectors[:, :1]
        return np.asarray(points @ first @ first.T)

    def first_score(self) -> str:
        """The first drawn row's PC1 score, written out."""
        names, points = self.drawn
        weights = self.fitted.vectors[:, 0]
        terms = (f"{in_full(w)} × {in_full(x)}" for w, x in zip(weights, points[0], strict=True))
        return f"Row {names[0]} scores {' + '.join(terms)} = {in_full(points[0] @ weights)} on PC1."

    @property
    def mean(self) -> Array:
        """Where the cloud is before centering, in the scaled units."""
        return np.asarray(self.fitted.column_mean)

    @cached_property
    def covariance(self) -> Array:
        factor = self.fitted.centered_factor / np.sqrt(self.fitted.n_rows - 1)
        return np.asarray(factor.T @ factor)

    def variance_along(self, degrees: float | Array) -> Array:
        unit = direction(degrees)
        return np.asarray(np.einsum("i...,ij,j...->...", unit, self.covariance, unit))

    @property
    def best_angle(self) -> float:
        """The angle of the first eigenvector."""
        return angle_of(self.fitted.vectors[:, 0])

    @property
    def is_round(self) -> bool:
        """Whether the variance is the same along every line, so that none is the best."""
        return bool(np.isclose(self.fitted.shares[0], 0.5, rtol=1e-9, atol=0))

    def search(self) -> float:
        """Find the angle of most variance by a scan, then refine where its derivative is 0."""
        best = float(self.variance_along(np.arange(180.0)).argmax())

        def rise(angle: float) -> float:
            return float(
                (self.variance_along(angle + 1) - self.variance_along(angle - 1))
                / self.covariance.trace()
            )

        return (
            float(scipy.optimize.brentq(rise, best - 1, best + 1) % 180)
            if rise(best - 1) > 0 > rise(best + 1)
            else best
        )


@cached(8)
def _clearest_pair(rows: Stage) -> tuple[str, str]:
    varying = np.flatnonzero(rows.moments.sd)
    if len(varying) < 2:
        raise InputError("These pictures need two columns that vary. Choose another table above.")
    indices = varying[sample_rows(len(varying), _MOST_CANDIDATES)]
    drawn = rows.take(sample_rows(len(rows.positions), _MOST_POINTS))[:, indices]
    sd = rows.moments.sd[indices]
    z = (drawn - drawn.mean(axis=0)) / sd
    norms = np.maximum(column_norms(z), np.finfo(float).tiny)
    r = np.clip((z / norms).T @ (z / norms), -1, 1)
    # Uncorrelated columns give no tilt, and copies give a line. This peaks at r = 0.71.
    tilt = np.abs(r) * np.sqrt(1 - r**2)
    ratio = np.minimum.outer(sd, sd) / np.maximum.outer(sd, sd)
    balance = 2 * ratio / (1 + ratio**2)
    # Far-out rows squeeze the rest into a dot, and a column of few values draws stripes.
    low, first, third, high = np.percentile(z, [0, 25, 75, 100], axis=0)
    filled = np.minimum(5 * (third - first) / np.where(high > low, high - low, 1), 1)
    distinct = np.minimum([len(np.unique(column)) / 20 for column in z.T], 1)
    quality = filled * distinct
    i, j = np.triu_indices(len(indices), 1)
    best = (tilt * balance**2 * np.outer(quality, quality))[i, j].argmax()
    return rows.features[indices[i[best]]], rows.features[indices[j[best]]]


def clearest_pair(data: Dataset, recipe: Recipe = DEFAULT) -> tuple[str, str]:
    """Choose the two columns that come closest to a tilted oval, standardized or not."""
    return _clearest_pair(prepare(data, cleaning(recipe)))


@cached(8)
def _two_columns(rows: Stage, x: str, y: str) -> Dataset:
    columns = {name: rows.column(rows.features.index(name)) for name in (x, y)}
    return Dataset(pd.DataFrame(columns, rows.index), name=rows.cleaned.data.name, subject=False)


def plane(data: Dataset, x: str, y: str, recipe: Recipe = DEFAULT) -> Plane:
    """Fit a PCA of two columns, with the recipe's cleaning and scaling and no other step."""
    if x == y:
        raise InputError("Choose two different columns.")
    rows = prepare(data, cleaning(recipe))
    for name in (x, y):
        if name not in rows.features or not rows.moments.sd[rows.features.index(name)]:
            raise InputError(
                f"These pictures need two columns that vary in side A's rows, and {name} is "
                "constant or left out. Choose another."
            )

    fitted = Fit.of(_two_columns(rows, x, y), Recipe(scale=recipe.scale))
    if fitted.n_rows < 3:
        raise InputError(
            "Two points always lie on a line, so these pictures need three rows or more."
        )
    return Plane(fitted)


def variance_lost(fitted: Fit) -> pd.Series:
    """The share of the variance that is lost, by the number of components kept."""
    return pd.Series(np.append(np.cumsum(fitted.all_shares[::-1])[::-1], 0))


def lost_by_column(fitted: Fit, n_components: int) -> pd.Series:
    """The share of each varying column's variance that the leading components do not rebuild."""
    known = fitted.components(n_components)
    loadings = (known.vectors * known.sd).T
    total = column_norms(loadings)
    lost = column_norms(loadings[n_components:])
    if not known.is_complete:
        left_out = np.sqrt(np.maximum(fitted.column_sd**2 - total**2, 0))
        total = np.hypot(total, left_out)
        lost = np.hypot(lost, left_out)
    return pd.Series(
        (lost[total > 0] / total[total > 0]) ** 2, np.array(fitted.columns, object)[total > 0]
    )


def other_tools(fitted: Fit) -> pd.DataFrame:
    """What each convention prints for the first eigenvalue, and for PC1's heaviest column."""
    n = fitted.n_rows
    value = fitted.sd[0] ** 2
    j = int(np.abs(fitted.vectors[:, 0]).argmax())
    weight = fitted.vectors[j, 0]
    standard = fitted.recipe.scale == "standard"
    # StandardScaler divides by n and PCA by n - 1; where both divide by n, the two cancel.
    scikit, by_n = (value * n / (n - 1), value) if standard else (value, value * (n - 1) / n)
    rows = {
        "PCA Lens; R prcomp (sdev squared, rotation)": (value, weight),
        f"scikit-learn {'StandardScaler and ' if standard else ''}PCA": (scikit, weight),
        "Divisor n throughout, as in R princomp": (by_n, weight),
        "Loadings in place of weights": (value, weight * fitted.sd[0]),
        "Any tool, with the sign flipped": (value, -weight),
    }
    return pd.DataFrame(rows, ["First eigenvalue", f"PC1 entry of {fitted.columns[j]}"]).T


def older_iris(iris: Dataset) -> Array:
    """The petals' eigenvalues as older tutorials print them: divisor n, two mistyped flowers."""
    table = iris.numbers.frame.copy()
    table.iloc[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    return np.asarray(
        fit(Dataset(table.iloc[:, 2:])).eigenvalues.to_numpy() * (len(table) - 1) / len(table)
    )
