"""A scikit-learn transformer or pipeline as a step."""

import copy
import inspect
import uuid
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from pca_core.data.names import unique_names
from pca_core.numerics.arrays import Array
from pca_core.steps import rounding
from pca_core.steps.contract import Block, Columns, Family, Learned, Rows, Step, Unfit
from pca_core.wording import count, listing

_MAX_DESCRIPTION_LENGTH = 60


def is_transformer(value: object) -> bool:
    has_methods = hasattr(value, "fit") and hasattr(value, "transform")
    return has_methods and not isinstance(value, type)


def _cloned(estimator: Any) -> Any:
    from sklearn.base import clone

    # A frozen estimator is its own clone, and would change with the user's.
    return copy.deepcopy(clone(estimator, safe=False))


def _settings(value: Any) -> Any:
    """Reduce an estimator to a value that can be compared.

    Equal only for estimators that must give equal results. Functions count by identity.
    """
    if isinstance(value, type) or inspect.isroutine(value):
        return value
    if hasattr(value, "get_params") and not any(name.endswith("_") for name in vars(value)):
        return type(value), _settings(value.get_params(deep=False))
    if isinstance(value, dict):
        return dict, tuple((repr(key), _settings(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_settings, value))
    if value is None or isinstance(value, str | Real):
        return repr(value)
    return uuid.uuid4()


class _OnMissing(Enum):
    FAILS = auto()
    PASSES = auto()
    FILLS = auto()


def _on_missing(estimator: Any) -> _OnMissing:
    """Find what an estimator does with missing values, from what its parts declare.

    scikit-learn's tag `allow_nan` says that a part takes them. Such a part passes them on if it
    maps each column to itself, as a scaler does, or selects columns. Any other is an imputer.
    """
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin
    from sklearn.compose import ColumnTransformer
    from sklearn.feature_selection import SelectorMixin
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import FeatureUnion, Pipeline
    from sklearn.utils import get_tags

    if not isinstance(estimator, BaseEstimator):
        return _OnMissing.PASSES
    if isinstance(estimator, FrozenEstimator):
        return _on_missing(estimator.estimator)
    if isinstance(estimator, FeatureUnion):
        # Every part gets every column.
        found = {_on_missing(part) for _, part in estimator.transformer_list if part != "drop"}
        return next((each for each in _OnMissing if each in found), _OnMissing.PASSES)
    if isinstance(estimator, Pipeline):
        in_turn = (_on_missing(part) for _, part in estimator.steps)
        return next((each for each in in_turn if each is not _OnMissing.PASSES), _OnMissing.PASSES)
    if isinstance(estimator, ColumnTransformer):
        parts = [estimator.remainder, *(part for _, part, _ in estimator.transformers)]
        found = set(map(_on_missing, parts))
        # The incomplete columns are presumably those that are sent to an imputer.
        return next(
            each
            for each in (_OnMissing.FILLS, _OnMissing.FAILS, _OnMissing.PASSES)
            if each in found
        )
    tags = get_tags(estimator)
    if not tags.input_tags.allow_nan:
        return _OnMissing.PASSES if tags.no_validation else _OnMissing.FAILS
    passes = isinstance(estimator, OneToOneFeatureMixin | SelectorMixin)
    return _OnMissing.PASSES if passes else _OnMissing.FILLS


def _dense(result: Any) -> Array:
    return np.array(result.toarray() if sparse.issparse(result) else result, float)


@dataclass(frozen=True, repr=False)
class Transformer(Step):
    """A step that runs a scikit-learn transformer.

    It holds a private, unfitted copy of the estimator, and fits a new clone of that each time.
    """

    estimator: Any = field(compare=False)
    settings: Hashable = field(init=False)

    title = "Transformer"
    family = Family.OWN
    assumes = "your transformer gives one row of numbers for each row"
    reduces_skew = True  # It may, and a log on top of it could do harm.

    def __post_init__(self) -> None:
        with self._reporting_errors("copied"):
            own = _cloned(self.estimator)
        object.__setattr__(self, "estimator", own)
        object.__setattr__(self, "settings", _settings(own))

    @cached_property
    def _missing_behavior(self) -> _OnMissing:
        return _on_missing(self.estimator)

    @property
    def accepts_missing(self) -> bool:  # type: ignore[override]
        return self._missing_behavior is not _OnMissing.FAILS

    @property
    def fills_missing(self) -> bool:  # type: ignore[override]
        return self._missing_behavior is _OnMissing.FILLS

    @property
    def short_name(self) -> str:
        """The estimator's class, or those of a pipeline's parts."""
        parts = getattr(self.estimator, "named_steps", {"": self.estimator}).values()
        return (
            " + ".join(type(each).__name__ for each in parts if hasattr(each, "fit")) or self.title
        )

    def describe(self) -> str:
        text = " ".join(repr(self.estimator).split())
        return text if len(text) <= _MAX_DESCRIPTION_LENGTH else self.short_name

    def usual_name(self) -> str:
        return f"transformation with {self.describe()}"

    def __repr__(self) -> str:
        return repr(self.estimator)

    @contextmanager
    def _reporting_errors(self, doing: str) -> Iterator[None]:
        """Turn any exception from the user's estimator into an `Unfit` that names it."""
        try:
            yield
        except Exception as error:
            raise Unfit(
                f"{self.describe()} could not be {doing}. Change it, or the steps before it. It "
                f"raised {type(error).__name__}: {error}"
            ) from error

    def operations(self, rows: int, columns: int) -> float:
        # An estimator does not say. This allows a small table about 200 resamples.
        return 4e7 + 200 * rows * columns

    def learn(self, rows: Rows) -> Learned:
        block = rows.whole()
        fitted = _cloned(self.estimator)
        with self._reporting_errors("fitted"):
            result = _fit_transform(fitted, block)
        values = self._numbers(result, block)
        columns = _columns_of(fitted, result, values.shape[1], block.columns)
        return Learned(
            partial(self._transform, fitted),
            columns=None if columns.names == block.columns.names else columns,
            invert=partial(self._invert, fitted) if hasattr(fitted, "inverse_transform") else None,
            size=rounding.fresh,
            values=values,
        )

    def _transform(self, fitted: Any, block: Block) -> Array:
        with self._reporting_errors("applied"):
            result = fitted.transform(_frame(block))
        return self._numbers(result, block)

    def _invert(self, fitted: Any, block: Block) -> Array:
        # A transformer gets its own output back, which has no names unless it gave some.
        with (
            self._reporting_errors("undone"),
            warnings.catch_warnings(action="ignore", category=UserWarning),
        ):
            return np.asarray(fitted.inverse_transform(_frame(block)), float)

    def _numbers(self, result: Any, block: Block) -> Array:
        """Return the transformer's output as floats, after checking it.

        It must have the block's rows in order. A missing value is allowed only in a row that had
        one, and only from a transformer that is no imputer.
        """
        name = self.describe()
        try:
            values = _dense(result)
        except (TypeError, ValueError) as error:
            raise Unfit(f"{name} must return only numbers ({error}).") from None
        if values.ndim != 2 or not values.shape[1]:
            raise Unfit(f"{name} must return a table with at least one column.")
        if len(values) != len(block.values):
            raise Unfit(
                f"{name} returned {count(len(values), 'row')} for {len(block.values):,}. A step "
                "must keep every row: leave rows out with exclude_rows or keep_rows."
            )
        if isinstance(result, pd.DataFrame) and _reorders(result.index, block.names):
            raise Unfit(f"{name} changed the order of the rows. A step must keep it.")
        passed = np.isnan(block.values).any(axis=1) & (not self.fills_missing)
        bad = np.isinf(values).any(axis=1) | (np.isnan(values).any(axis=1) & ~passed)
        if bad.any():
            raise Unfit(
                f"{name} returned missing or infinite values in {count(int(bad.sum()), 'row')} "
                f"({listing(block.names[bad])}). Exclude those rows, or end it with an imputer."
            )
        return values


def _frame(block: Block) -> pd.DataFrame:
    """Copy a block into a frame, since a transformer may work in place.

    A resample repeats row names, so its rows are numbered instead.
    """
    names = block.names
    return pd.DataFrame(
        block.values, names if names.is_unique else None, list(block.columns.names), copy=True
    )


def _fit_transform(estimator: Any, block: Block) -> Any:
    """Fit and transform as a `Pipeline` does. For some, such as NMF, the two routes differ."""
    if hasattr(estimator, "fit_transform"):
        return estimator.fit_transform(_frame(block), None)
    estimator.fit(_frame(block), None)
    return estimator.transform(_frame(block))


def _reorders(returned: pd.Index, given: pd.Index) -> bool:
    """Return whether a transformer gave back the same row names in another order."""
    if isinstance(returned, pd.RangeIndex) and returned.step == 1:
        return False
    return not returned.equals(given) and bool(returned.isin(given).all())


def _output_names(fitted: Any, result: Any) -> list[object]:
    if isinstance(result, pd.DataFrame):
        return list(result.columns)
    with suppress(AttributeError, ValueError):
        return list(fitted.get_feature_names_out())
    # A pipeline with one nameless part cannot say, but its last part may have been given names.
    parts = list(getattr(fitted, "named_steps", {}).values())
    return _output_names(parts[-1], result) if parts else []


def _columns_of(fitted: Any, result: Any, width: int, before: Columns) -> Columns:
    """Name a transformer's output columns. Input columns that it selects keep their positions."""
    names = unique_names(_output_names(fitted, result))[0]
    if len(names) != width:
        # Even as many columns as it was given may have come back in another order.
        names = [f"output {j + 1}" for j in range(width)]
    found = pd.Index(before.names).get_indexer(names)
    if (found >= 0).all():
        return before.pick(found)
    return Columns(tuple(names), np.arange(width))
