"""The ways to scale the columns. Each is one entry in `SCALINGS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pca_core.numerics.arrays import Array


@dataclass(frozen=True)
class Spread:
    """Each column's measures of spread. The range and the IQR are computed only on demand."""

    sd: Array
    get_range: Callable[[], Array]
    get_iqr: Callable[[], Array]

    @cached_property
    def iqr(self) -> Array:
        return self.get_iqr()


@dataclass(frozen=True)
class Scaling:
    """A way to scale: its name on the screen and in a paper, its assumption, and its divisor."""

    label: str
    usual_name: str
    assumes: str
    divisor: Callable[[Spread], Array]

    def divisors(self, spread: Spread) -> Array:
        """Return what each column is divided by. For a constant column that is 1."""
        return np.where(spread.sd > 0, self.divisor(spread), 1.0)


SCALINGS = {
    "none": Scaling(
        "unscaled",
        "",
        "the columns' units are comparable, so a larger spread should count for more",
        lambda spread: np.ones_like(spread.sd),
    ),
    "standard": Scaling(
        "standardized",
        "unit-variance scaling",
        "every column deserves an equal say, even a noisy minor one",
        lambda spread: spread.sd,
    ),
    "pareto": Scaling(
        "Pareto-scaled",
        "Pareto scaling",
        "a larger spread should count for more, but less than in proportion",
        lambda spread: np.sqrt(spread.sd),
    ),
    "range": Scaling(
        "range-scaled",
        "range scaling",
        "each column's smallest and largest values are real limits, not accidents",
        lambda spread: spread.get_range(),
    ),
    "robust": Scaling(
        "robust-scaled",
        "scaling by the interquartile range",
        "the middle half of each column sets its unit; outliers keep their full pull",
        lambda spread: np.where(spread.iqr > 0, spread.iqr, spread.sd),
    ),
}
