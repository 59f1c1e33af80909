"""The step that fills gaps, and its methods."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from pca_core.arguments import Choice, Whole
from pca_core.errors import InputError
from pca_core.numerics.arrays import Array
from pca_core.numerics.iterative_pca import MOST_ROUNDS, SETTLED, ShrunkComponents, iterate
from pca_core.numerics.moments import medians, profile
from pca_core.progress import checkpoint
from pca_core.steps import rounding
from pca_core.steps.contract import (
    Block,
    Code,
    Columns,
    Family,
    Learned,
    NeedsAllRows,
    Redo,
    Rows,
    Script,
    Step,
    Unfit,
    add_up,
    profile_of,
    refused_on_dask,
)
from pca_core.wording import capitalized, count, listing

NEIGHBORS = 5
# The imputer compares as many rows at once as fit in this, which by default is 1,024.
_DISTANCE_MEGABYTES = 24
# Gaps times rows: each gap is compared with every row.
_MOST_COMPARISONS = 1e9
# A distance over this many columns takes as long as one comparison.
_COLUMNS_PER_COMPARISON = 100
# The fill can be stopped after each so many rows.
_FILLED_AT_ONCE = 1_000
# A round of the iterative PCA takes this many operations at least, and for each cell.
_ROUND_COST = (3e5, 50)
# The rounds that resampling plans for, since only the values decide how many it takes.
_USUAL_ROUNDS = 100
# About a second for one round.
_MOST_PER_ROUND = 5e9
# About a minute for all rounds.
_MOST_IN_ALL = 3e11


def _fill_with(fills: Array, block: Block) -> Array:
    return np.where(np.isnan(block.values), fills, block.values)


def _unchanged(block: Block) -> Array:
    return block.values


def _check_fillable(columns: Columns, present: Array) -> None:
    if empty := [name for name, n in zip(columns.names, present, strict=True) if not n]:
        raise InputError(
            f"The chosen rows have no value in {listing(empty)}, so there is nothing to fill its "
            "gaps with. Exclude it."
        )


class _Method(ABC):
    """One way to fill. `source` completes "gaps filled", and `name` comes before "fill"."""

    name: ClassVar[str]
    source: ClassVar[str]
    # Completes "imputation of missing values", for a paper.
    usual_name: ClassVar[str]

    def operations(self, rows: int, columns: int) -> float:
        return 0

    @abstractmethod
    def learn(self, step: "Fill", rows: Rows) -> Learned: ...

    @abstractmethod
    def python(self, step: "Fill") -> Code: ...

    @abstractmethod
    def r(self, step: "Fill") -> str: ...


class _ByColumn(_Method):
    """One value for all the gaps of a column."""

    @abstractmethod
    def formula(self) -> tuple[str, str]:
        """The values for the DataFrame `x` in Python, and the value for the column `v` in R."""

    def _filling(self, fills: Array, has_missing: bool, notes: tuple[str, ...] = ()) -> Learned:
        return Learned(
            partial(_fill_with, fills),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if has_missing else Redo.NEEDLESS,
            notes=notes,
        )

    def python(self, step: "Fill") -> Code:
        return Code("x = x.fillna(self.fills_)", learn=f"self.fills_ = {self.formula()[0]}")

    def r(self, step: "Fill") -> str:
        return f"x[] <- apply(x, 2, function(v) replace(v, is.na(v), {self.formula()[1]}))"


class _Mean(_ByColumn):
    name = "mean"
    source = "with the mean"
    usual_name = "with each variable's mean"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        columns = profile_of(rows)
        _check_fillable(rows.columns, columns.counts)
        return self._filling(columns.mean, bool((columns.counts < rows.count).any()))

    def formula(self) -> tuple[str, str]:
        return "x.mean()", "mean(v, na.rm = TRUE)"


def _count_values(block: Block) -> Array:
    return np.asarray(np.sum(~np.isnan(block.values), axis=0))


class _Median(_ByColumn):
    name = "median"
    source = "with the median"
    usual_name = "with each variable's median"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        some = rows.sample()
        _check_fillable(rows.columns, _count_values(some))
        has_missing = bool((rows.reduce(_count_values, add_up) < rows.count).any())
        notes: tuple[str, ...] = ()
        if has_missing and len(some.values) < rows.count:
            notes = (f"Medians are estimated from a sample of {len(some.values):,} rows.",)
        return self._filling(medians(some.values), has_missing, notes)

    def formula(self) -> tuple[str, str]:
        return "x.median()", "median(v, na.rm = TRUE)"


def _smallest_positive(block: Block) -> Array:
    return np.asarray(np.min(block.values, axis=0, where=block.values > 0, initial=np.inf))


def _smallest(parts: list[Array]) -> Array:
    return np.asarray(np.min(parts, axis=0))


def _smallest_observed(block: Block) -> Array:
    return np.asarray(np.fmin.reduce(block.values, axis=0, initial=np.inf))


class _Minimum(_ByColumn):
    name = "minimum"
    source = "with the minimum"
    usual_name = "with each variable's minimum"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        present = rows.reduce(_count_values, add_up)
        _check_fillable(rows.columns, present)
        smallest = rows.reduce(_smallest_observed, _smallest)
        return self._filling(smallest, bool((present < rows.count).any()))

    def formula(self) -> tuple[str, str]:
        return "x.min()", "min(v, na.rm = TRUE)"


class _HalfMinimum(_ByColumn):
    """Fills gaps with half the column's minimum, for values below the detection limit."""

    name = "half-minimum"
    source = "with half the minimum"
    usual_name = "with half of each variable's smallest positive value"

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        smallest = rows.reduce(_smallest_positive, _smallest)
        gappy = rows.reduce(_count_values, add_up) < rows.count
        unfillable = np.flatnonzero(gappy & np.isinf(smallest))
        if len(unfillable):
            raise Unfit(
                f"There is no value above 0 in {listing(rows.columns.pick(unfillable).names)} to "
                "take half of. Exclude it, or fill with the median.",
                [Fill()],
            )
        return self._filling(np.where(np.isinf(smallest), 0, smallest / 2), bool(gappy.any()))

    def formula(self) -> tuple[str, str]:
        return "x.where(x > 0).min().fillna(0) / 2", "min(v[v > 0], Inf, na.rm = TRUE) / 2"


def _whole(step: "Fill", rows: Rows) -> Block:
    try:
        table = rows.whole()
    except NeedsAllRows:
        raise refused_on_dask(step, [Fill()]) from None
    _check_fillable(rows.columns, _count_values(table))
    return table


class _Neighbors(_Method):
    """Fills gaps from the nearest rows, by standardized distance so that units do not matter."""

    name = "similar-rows"
    source = "from similar rows"
    usual_name = f"from the {NEIGHBORS} nearest neighbors"

    def operations(self, rows: int, columns: int) -> float:
        # The work depends on how many cells are missing, so no resample is planned to repeat it.
        return np.inf

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        from sklearn.impute import KNNImputer
        from sklearn.preprocessing import StandardScaler

        table = _whole(step, rows)
        gaps = np.isnan(table.values)
        comparisons = int(gaps.sum()) * rows.count
        distances = int(gaps.any(axis=1).sum()) * gaps.size / _COLUMNS_PER_COMPARISON
        if max(comparisons, distances) > _MOST_COMPARISONS:
            raise Unfit(
                "Filling from similar rows compares every gap with every row, which would take "
                "minutes on this table. Fill with the median instead.",
                [Fill()],
            )
        # Arrays, whatever output the user has configured scikit-learn to give.
        scaler = StandardScaler().set_output(transform="default").fit(table.values)
        imputer = KNNImputer(n_neighbors=NEIGHBORS).set_output(transform="default")
        imputer.fit(scaler.transform(table.values))
        return Learned(
            partial(self._fill, scaler, imputer),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if comparisons else Redo.NEEDLESS,
        )

    def _fill(self, scaler: Any, imputer: Any, block: Block) -> Array:
        from sklearn import config_context

        filled = scaler.transform(block.values)
        incomplete = np.flatnonzero(np.isnan(filled).any(axis=1))
        with config_context(working_memory=_DISTANCE_MEGABYTES):
            for start in range(0, len(incomplete), _FILLED_AT_ONCE):
                checkpoint()
                some = incomplete[start : start + _FILLED_AT_ONCE]
                filled[some] = imputer.transform(filled[some])
        return _fill_with(scaler.inverse_transform(filled), block)

    def python(self, step: "Fill") -> Code:
        return Code(
            "filled = self.imputer_.transform(self.scaler_.transform(x))\n"
            "x = x.where(x.notna(), self.scaler_.inverse_transform(filled))",
            learn="self.scaler_ = StandardScaler().fit(x)\n"
            f"self.imputer_ = KNNImputer(n_neighbors={NEIGHBORS}).fit(self.scaler_.transform(x))",
            imports=(
                "from sklearn.impute import KNNImputer",
                "from sklearn.preprocessing import StandardScaler",
            ),
        )

    def r(self, step: "Fill") -> str:
        raise InputError(
            "Base R has no equivalent of filling gaps from similar rows. Use the Python script, or "
            "fill with the mean or the median."
        )


_COMPONENTS_LEARN = """\
# Regularized iterative PCA (Josse and Husson, 2012).
varies = (x.max() > x.min()).to_numpy()
k, n, p = {size}, len(x), varies.sum()
filled = x.fillna(x.mean()).to_numpy()
for _ in range({rounds}):
    self.mean_, self.sd_ = filled.mean(axis=0), np.where(varies, filled.std(axis=0), 1)
    z = (filled - self.mean_) / self.sd_
    _, d, v = np.linalg.svd(z, full_matrices=False)
    noise = n * p / min(p, n - 1) * np.sum(d[k:] ** 2) / ((n - 1 - k) * (p - k))
    self.v_, self.shrunk_ = v[:k].T, (1 - min(noise, d[k] ** 2) / d[:k, None] ** 2) * v[:k]
    move = np.where(x.isna(), z @ self.v_ @ self.shrunk_ - z, 0)
    filled = filled + move * self.sd_
    if abs(move).max() < {settled}:
        break"""
_COMPONENTS_APPLY = """\
z = ((x - self.mean_) / self.sd_).to_numpy(copy=True)
for row, gaps in zip(z, np.isnan(z)):
    system = np.eye(len(self.shrunk_)) - self.shrunk_[:, gaps] @ self.v_[gaps]
    row[gaps] = row[~gaps] @ self.v_[~gaps] @ np.linalg.pinv(system) @ self.shrunk_[:, gaps]
x = x.where(x.notna(), z * self.sd_ + self.mean_)"""
_COMPONENTS_R = """\
# Regularized iterative PCA (Josse and Husson, 2012), as missMDA::imputePCA.
gaps <- is.na(x)
varies <- apply(x, 2, sd, na.rm = TRUE) > 0 & colSums(!gaps) > 1
k <- {size}; n <- nrow(x); p <- sum(varies)
x[gaps] <- colMeans(x, na.rm = TRUE)[col(x)[gaps]]
for (round in seq_len({rounds})) {{
  unit <- ifelse(varies, apply(x, 2, sd) * sqrt((n - 1) / n), 1)
  z <- scale(x, scale = unit)
  s <- svd(z, k, k)
  noise <- n * p / min(p, n - 1) * sum(s$d[-(1:k)]^2) / ((n - 1 - k) * (p - k))
  shrunk <- s$d[1:k] - min(noise, s$d[k + 1]^2) / s$d[1:k]
  move <- (s$u %*% (shrunk * t(s$v)) - z)[gaps]
  x[gaps] <- x[gaps] + move * unit[col(x)[gaps]]
  if (all(abs(move) < {settled})) break
}}"""


class _Components(_Method):
    """Fills gaps by regularized iterative PCA of the standardized columns."""

    name = "PCA"
    source = "from {components}"
    usual_name = "by iterative PCA with {components}"

    def _per_round(self, rows: int, columns: int) -> float:
        return _ROUND_COST[0] + rows * columns * (_ROUND_COST[1] + min(rows, columns))

    def operations(self, rows: int, columns: int) -> float:
        return _USUAL_ROUNDS * self._per_round(rows, columns)

    def learn(self, step: "Fill", rows: Rows) -> Learned:
        values = _whole(step, rows).values
        varying = int(np.count_nonzero(profile(values).sd))
        most = min(rows.count - 2, varying - 1)
        if step.n_components > most:
            raise Unfit(
                f"Filling from {count(step.n_components, 'component')} needs at least "
                f"{step.n_components + 2:,} rows and {step.n_components + 1:,} columns that vary, "
                f"and there are {rows.count:,} and {varying:,}. Use fewer, or the median.",
                [replace(step, n_components=most) if most > 0 else Fill()],
            )
        per_round = self._per_round(*values.shape)
        too_slow = Unfit(
            "Filling from components repeats a PCA many times, which would take minutes on "
            "this table. Keep fewer columns first, or fill with the median.",
            [Fill()],
        )
        if per_round > _MOST_PER_ROUND:
            raise too_slow
        affordable = int(_MOST_IN_ALL / per_round)
        model, rounds = iterate(values, step.n_components, min(affordable + 1, MOST_ROUNDS))
        if rounds > affordable:
            raise too_slow
        unsettled = f"The filled values were still moving after {MOST_ROUNDS:,} rounds."
        return Learned(
            partial(self._fill, model),
            invert=_unchanged,
            size=rounding.fresh,
            redo=Redo.AGAIN if np.isnan(values).any() else Redo.NEEDLESS,
            notes=(unsettled,) if rounds == MOST_ROUNDS else (),
        )

    def _fill(self, model: ShrunkComponents, block: Block) -> Array:
        return model.fill(block.values)

    def _written(self, code: str, step: "Fill") -> str:
        return code.format(size=step.n_components, rounds=MOST_ROUNDS, settled=SETTLED)

    def python(self, step: "Fill") -> Code:
        return Code(_COMPONENTS_APPLY, learn=self._written(_COMPONENTS_LEARN, step))

    def r(self, step: "Fill") -> str:
        return self._written(_COMPONENTS_R, step)


_METHODS: dict[str, _Method] = {
    "mean": _Mean(),
    "median": _Median(),
    "minimum": _Minimum(),
    "half-minimum": _HalfMinimum(),
    "neighbors": _Neighbors(),
    "components": _Components(),
}
_SIZE = Whole(1, label="Components", help="Only for the method “components”.")


@dataclass(frozen=True, repr=False)
class Fill(Step):
    """Fills the gaps, so that no row is dropped. Earlier steps work on the observed cells."""

    method: Annotated[str, Choice(tuple(_METHODS), label="Method")] = "median"
    n_components: Annotated[int, _SIZE] = 2

    title = "Fill"
    family = Family.MISSING
    assumes = "a gap hides an ordinary value or, for the two minimums, one too small to detect"
    accepts_missing = True
    fills_missing = True

    @property
    def halves_amounts(self) -> bool:
        return self.method == "half-minimum"

    @property
    def linear(self) -> bool:
        return isinstance(_METHODS[self.method], _ByColumn)

    @property
    def short_name(self) -> str:
        return capitalized(f"{_METHODS[self.method].name} fill")

    def describe(self) -> str:
        components = count(self.n_components, "component")
        return f"gaps filled {_METHODS[self.method].source.format(components=components)}"

    def usual_name(self) -> str:
        components = count(self.n_components, "component")
        how = _METHODS[self.method].usual_name.format(components=components)
        return f"imputation of missing values {how}"

    def operations(self, rows: int, columns: int) -> float:
        return _METHODS[self.method].operations(rows, columns)

    def learn(self, rows: Rows) -> Learned:
        return _METHODS[self.method].learn(self, rows)

    def python(self, script: Script) -> Code:
        return _METHODS[self.method].python(self)

    def r(self, script: Script) -> str:
        return _METHODS[self.method].r(self)


MISSING = {"drop": Family.MISSING.absent} | {method: Fill(method).describe() for method in _METHODS}


def fill_for(missing: str) -> Fill | None:
    """Return the step for a key of `MISSING`."""
    return None if missing == "drop" else Fill(missing)
