"""The scenario on one mistyped cell."""

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.comparing.facts import SAME_PICTURE
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.scenarios import parts
from pca_core.scenarios.parts import (
    Exhibit,
    Experiment,
    Parameter,
    Scenario,
    Settings,
    Side,
    clipped,
    shift,
)
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, number

_FACTOR = 10


def _experiment(data: Dataset, settings: Settings) -> Experiment:
    row, name = settings["row"], settings["column"]
    table = parts.table_of(data).copy()
    old = float(table[name].iloc[row])
    new = old * settings["factor"]
    table.iloc[row, data.numbers.position[name]] = new
    altered = parts.altered(data, table)
    return Experiment(
        Side("As it is", data),
        Side(f"One {clipped(name)} of {number(old, 6)} typed as {number(new, 6)}", altered),
        "one mistyped cell",
        "one mistyped cell",
        (name,),
        ringed=(str(data.frame.index[row]),),
    )


def _default_column(data: Dataset) -> str:
    """The narrowest column in which the default typo outweighs PC1, or else its largest cell."""
    sizes = parts.table_of(data).iloc[0][parts.by_spread(data)].abs()
    steering = sizes[(_FACTOR - 1) * sizes > Fit.of(data).sd[0] * np.sqrt(data.n_rows)]
    return str(steering.index[-1] if len(steering) else sizes.idxmax())


def _share_of_row(fitted: Fit, row: int) -> float:
    table = fitted.preprocessed().to_numpy()
    squares = (table / np.abs(table).max()) ** 2
    return float(squares[row].sum() / squares.sum())


def _consequence(c: Comparison, settings: Settings) -> str:
    if parts.table_of(c.a.data).equals(parts.table_of(c.b.data)):
        return "nothing moves, because that cell is 0 or the factor is 1"
    before, after = (_share_of_row(side, settings["row"]) for side in (c.a, c.b))
    return f"the ringed row's share of the variance {shift(before, after)}"


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    def match(scale: str) -> float:
        a, b = (Fit.of(side.data, Recipe(scale=scale)) for side in (c.a, c.b))
        return Comparison(a, b).facts.match

    matches = pd.Series({capitalized(each.label): match(key) for key, each in SCALINGS.items()})
    about = (
        f"The picture holds from a match of {SAME_PICTURE} on. An outlier widens the standard "
        "deviation and the range, so those scalings shrink its column. It hardly moves the "
        "quartiles, so robust scaling leaves it as far out as it is."
    )
    title = "How well the plots without and with the typo match, under each scaling"
    return [Exhibit("bars", title, matches.to_frame("Match"), about)]


def _rows(data: Dataset) -> dict[int, str]:
    return dict(enumerate(map(str, data.frame.index[: parts.MENU_ENTRIES])))


OUTLIER = Scenario(
    "One outlier",
    "Outlier",
    "How much can one mistyped cell do?",
    (
        parts.column("Column", _default_column),
        Parameter("row", "Row", "menu", _rows, lambda _: 0),
        parts.slider("factor", "Mistyped by a factor of", (0.1, 1, 2, 5, 10, 100, 1000), _FACTOR),
    ),
    _experiment,
    _consequence,
    _exhibits,
)
