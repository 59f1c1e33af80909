"""The scenario on one mistyped cell."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pca_core.comparing.comparison import Comparison
from pca_core.data.dataset import Dataset
from pca_core.fitting.fit import Fit
from pca_core.steps.recipe import Recipe
from pca_core.steps.scalings import SCALINGS
from pca_core.teaching.scenarios import parts
from pca_core.teaching.scenarios.parts import Exhibit, Parameter, Scenario, Settings, Side
from pca_core.wording import capitalized

_FACTOR = 10


def _sides(data: Dataset, settings: Settings) -> tuple[Side, Side]:
    table = parts.table_of(data).copy()
    table.iloc[settings["row"], data.numbers.place[settings["column"]]] *= settings["factor"]
    return Side("As it is", data), Side("With the typo", parts.altered(data, table))


def _default_column(data: Dataset) -> str:
    """The narrowest column in which the default typo outweighs PC1, or else its largest cell."""
    sizes = parts.table_of(data).iloc[0][parts.by_spread(data)].abs()
    steering = sizes[(_FACTOR - 1) * sizes > Fit.of(data).sd[0] * np.sqrt(data.n_rows)]
    return str(steering.index[-1] if len(steering) else sizes.idxmax())


@dataclass(frozen=True)
class TypoFacts:
    """The effect of one mistyped cell.

    `turns` holds how far the typo turns PC1 under each scaling.
    """

    unchanged: bool
    turns: Mapping[str, float]

    @property
    def robust_fails(self) -> bool:
        return self.turns["robust"] > self.turns["standard"] + 2


def _facts(c: Comparison, settings: Settings) -> TypoFacts:
    def turn(scale: str) -> float:
        recipe = Recipe(scale=scale)
        return parts.turn(Comparison(Fit.of(c.a.data, recipe), Fit.of(c.b.data, recipe)))

    unchanged = parts.table_of(c.a.data).equals(parts.table_of(c.b.data))
    return TypoFacts(unchanged, {scale: turn(scale) for scale in SCALINGS})


def _takeaway(facts: TypoFacts) -> str:
    if facts.unchanged:
        return "Both tables are the same, because that cell is 0 or the factor is 1."
    turns = facts.turns
    text = (
        f"One cell turns PC1 by {turns['none']:.1f}° unscaled, {turns['standard']:.1f}° "
        f"standardized and {turns['robust']:.1f}° under robust scaling."
    )
    if facts.robust_fails:
        text += " Despite its name, robust scaling protects less here than standardizing."
    return text


def _exhibits(c: Comparison, settings: Settings) -> list[Exhibit]:
    turns = _facts(c, settings).turns
    named = pd.Series({capitalized(SCALINGS[scale].label): turns[scale] for scale in turns})
    about = (
        "An outlier widens the standard deviation and the range, so those scalings shrink its "
        "column. It hardly moves the quartiles, which robust scaling divides by."
    )
    title = "How far the typo turns PC1 under each scaling, in degrees"
    return [Exhibit("bars", title, named.to_frame("Turn"), about)]


def _rows(data: Dataset) -> dict[int, str]:
    return dict(enumerate(map(str, data.frame.index[: parts.MENU_ENTRIES])))


OUTLIER = Scenario(
    "One outlier",
    "How much can one mistyped cell do?",
    (
        parts.column("Column", _default_column),
        Parameter("row", "Row", "menu", _rows, lambda _: 0),
        parts.slider("factor", "Mistyped by a factor of", (0.1, 1, 2, 5, 10, 100, 1000), _FACTOR),
    ),
    _sides,
    _facts,
    _takeaway,
    _exhibits,
)
