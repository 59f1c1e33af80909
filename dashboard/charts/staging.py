"""The table that a scenario runs on, for the page and for the report alike."""

from dataclasses import dataclass

from dashboard.charts.colors import Color
from pca_core import Dataset, Recipe
from pca_core.data.examples import example
from pca_core.teaching.scenarios import starting_table


@dataclass(frozen=True)
class Stage:
    table: Dataset
    note: str
    color: Color
    classic: bool


def stage(data: Dataset, recipe: Recipe, color: str | None, classic: bool) -> Stage:
    if classic:
        data = example("iris-petals")
        recipe = Recipe()
        color = "species"
    return Stage(*starting_table(data, recipe), Color(data, color), classic)
