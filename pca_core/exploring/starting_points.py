"""The usual recipes for each kind of table.

One table, `usual_recipes`, serves the first look, the editor's "Start from" menu and Explore.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.exploring.kinds import TableFacts, TableKind, some_cells, table_facts, table_kind
from pca_core.fitting.cleaning import choose_rows
from pca_core.inference.drift import find_clock
from pca_core.steps.contract import Step
from pca_core.steps.counts import VST
from pca_core.steps.effects import CenterWithin, RegressOut
from pca_core.steps.fills import Fill
from pca_core.steps.filters import Detected, MostVariable
from pca_core.steps.normalizations import PER_MILLION, PQN, SNV, Quantile, SizeFactors, Total
from pca_core.steps.order import with_effect_removed
from pca_core.steps.recipe import Recipe, with_fill, with_steps
from pca_core.steps.scalings import SCALINGS
from pca_core.steps.series import Difference
from pca_core.steps.spectra import MSC, Detrend, Smooth
from pca_core.steps.transforms import CLR, Clip, Log, Rank, Sqrt, YeoJohnson

# Each recipe costs a fit, and raises the share that the best of them reaches by chance.
MOST_RECIPES = 60
# So many of the first recipes are also tried centered within subjects.
_MOST_PAIRED = 12
# Yeo-Johnson takes about 10 ms for each column.
_MOST_YEO_JOHNSON_COLUMNS = 40
# Filling from similar rows compares every pair of rows.
_MOST_NEIGHBOR_FILL_ROWS = 2_000
# Two parts of a whole have one degree of freedom, and so no second component.
_FEWEST_PARTS = 3
# DESeq2's plotPCA keeps the 500 most variable genes. Its vignette first drops the genes that do
# not reach a count of 10 in a few samples.
_TOP_COLUMNS = 500
_DETECTED_COUNT = 10
# A Savitzky-Golay window spans about a quarter of a short spectrum, and at most this many columns.
_WIDEST_WINDOW = 11
_PLAIN = ("none", "standard")

Steps = tuple[Step, ...]
# Some steps, and the scaling that follows them.
Option = tuple[Steps, str]


@dataclass(frozen=True)
class UsualRecipe:
    """Steps that are customary for one kind of table, and where they are offered.

    Attributes
    ----------
    name, scale : str
        Its entry in the editor's menu, and its scaling there. Without a name it is not in the menu.
    opens : int
        Its rank among the recipes that the first look tries for side B, from 1. With 0, none.
    scalings : tuple of str
        Explore tries the steps with each of these.
    filtered : bool
        Explore also tries it on the detected columns, and on the most variable ones.
    with_fills : bool
        Explore also tries it with each treatment of missing values.
    """

    kind: TableKind
    steps: Steps
    name: str = ""
    scale: str = "none"
    opens: int = 0
    scalings: tuple[str, ...] = _PLAIN
    filtered: bool = False
    with_fills: bool = False

    def onto(self, recipe: Recipe) -> Recipe:
        """Give a recipe these steps and this scaling, and keep its rows, columns and fill."""
        return with_steps(recipe, self.steps).replace(scale=self.scale)


def usual_recipes(n_columns: int, offset: float, clock: str | None = None) -> list[UsualRecipe]:
    """List the usual recipes of every kind of table, in the order in which Explore tries them.

    `offset` is what a logarithm of the values must add, and is 0 if all are positive. `clock` is
    the column that orders a series.
    """
    counts = partial(UsualRecipe, TableKind.COUNTS)
    intensities = partial(
        UsualRecipe, TableKind.INTENSITIES, scalings=("none", "pareto", "standard")
    )
    spectra = partial(UsualRecipe, TableKind.SPECTRA)
    series = partial(UsualRecipe, TableKind.SERIES)
    log2, log = Log(1, 2), Log(offset)
    window = min(_WIDEST_WINDOW, max(n_columns // 8 * 2 + 1, 3))
    first, second = Smooth(window, derivative=1), Smooth(window, derivative=2)
    robust = (*_PLAIN, "robust")
    return [
        counts((VST(), MostVariable(_TOP_COLUMNS)), f"VST, top {_TOP_COLUMNS}", scalings=()),
        counts((log2,), opens=4),
        counts((Total(),)),
        counts((Total(), Sqrt()), "Hellinger"),
        counts((VST(),), opens=1, filtered=True),
        counts((Total(PER_MILLION), log2), "Log-CPM", opens=3, filtered=True, with_fills=True),
        counts((SizeFactors(), log2), "Size factors, log", opens=2, filtered=True),
        counts((CLR(0.5 if offset else 0),), "CLR", filtered=True),
        counts((log2, Quantile()), filtered=True),
        intensities((PQN(),)),
        intensities((PQN(), log), "PQN, log, Pareto", "pareto", opens=1, with_fills=True),
        intensities((log,), opens=2, scalings=()),
        spectra((SNV(),), "SNV", opens=3),
        spectra((MSC(),), "MSC"),
        spectra((Detrend(),)),
        spectra((SNV(), Detrend())),
        spectra((MSC(), Detrend())),
        spectra((first,), opens=2),
        spectra((SNV(), first), "SNV, 1st derivative", opens=1),
        spectra((MSC(), first)),
        spectra((second,), "2nd derivative"),
        spectra((SNV(), second)),
        spectra((MSC(), second)),
        series((Difference(False, clock),), scalings=robust),
        series((Difference(True, clock),), "Log returns", scalings=() if offset else robust),
    ]


def _log_offset(facts: TableFacts) -> int:
    return 0 if facts.low > 0 else 1


def opening_steps(data: Dataset) -> list[Steps]:
    """List the steps that side B could open with, best first. Later ones are fallbacks."""
    kind = table_kind(data)
    n_columns = len(data.axis if kind is TableKind.SPECTRA else data.features)
    offsets = [0.0]
    if kind is TableKind.INTENSITIES:
        # For zeros, add about the smallest value: 1 would mean something else in each unit.
        values = some_cells(data)
        offsets.append(float(f"{values[values > 0].min():.1g}"))
    usual = [each for offset in offsets for each in usual_recipes(n_columns, offset)]
    ranked = sorted((each for each in usual if each.kind is kind), key=lambda each: each.opens)
    is_wide = kind is TableKind.COUNTS and n_columns > _TOP_COLUMNS
    top = (MostVariable(_TOP_COLUMNS),) if is_wide else ()
    return [(*each.steps, *top) for each in ranked if each.opens]


def starting_points(data: Dataset, recipe: Recipe) -> list[UsualRecipe]:
    """List the recipes of the editor's menu, starting with those that suit the table."""
    try:
        facts = table_facts(data, recipe)
        positions = np.flatnonzero(choose_rows(data, recipe))
    except InputError:
        facts = TableFacts(table_kind(data), False, 0, data.n_rows, len(data.features))
        positions = np.arange(len(data.frame))
    clock = find_clock(data, positions)
    usual = usual_recipes(facts.n_columns, _log_offset(facts), clock.column if clock else None)
    named = [each for each in usual if each.name]
    return sorted(named, key=lambda each: each.kind is not facts.kind)


def _crossed(pipelines: Iterable[Steps], scalings: Iterable[str]) -> list[Option]:
    return list(product(pipelines, scalings))


def _general_options(facts: TableFacts) -> list[Option]:
    """List the transforms and scalings that belong to no field, as far as the values allow."""
    options = _crossed([()], SCALINGS)
    if facts.low >= 0:
        options += _crossed([(Log(_log_offset(facts)),), (Sqrt(),)], SCALINGS)
    options += _crossed([(Clip(0.05),)], _PLAIN)
    options.append(((Rank(),), "none"))
    if facts.n_columns <= _MOST_YEO_JOHNSON_COLUMNS:
        options.append(((YeoJohnson(),), "standard"))
    if facts.low >= 0 and facts.n_columns >= _FEWEST_PARTS:
        options += _crossed([(Total(),), (Total(), Sqrt())], _PLAIN)
        if facts.low > 0:
            options += _crossed([(CLR(),)], _PLAIN)
    return options


def _options(facts: TableFacts, usual: Sequence[UsualRecipe]) -> list[Option]:
    """List every option that suits the table, starting with the values as measured."""

    def of_kind(kind: TableKind) -> list[Option]:
        return [(r.steps, scale) for r in usual if r.kind is kind for scale in r.scalings]

    if facts.kind in (TableKind.COUNTS, TableKind.SPECTRA):
        options = _crossed([()], _PLAIN)
    else:
        options = _general_options(facts)
    # Differences depend on whether the chosen rows drift, whatever the kind of the whole table.
    if facts.kind is not TableKind.SERIES:
        options += of_kind(facts.kind)
    if facts.drifts:
        options[1:1] = of_kind(TableKind.SERIES)
    filtered = [each.steps for each in usual if each.kind is facts.kind and each.filtered]
    if facts.n_columns >= 2 * _TOP_COLUMNS:
        options += [((*steps, MostVariable(_TOP_COLUMNS)), "none") for steps in filtered]
    detected = Detected(_DETECTED_COUNT, max(2, min(facts.n_rows // 2, 3), facts.n_rows // 10))
    return options + _crossed([(detected, *steps) for steps in filtered], _PLAIN)


def _with_each_fill(recipe: Recipe, n_rows: int) -> list[Recipe]:
    """Return the recipe with each fill, and on the complete columns alone."""
    methods = ["median", "minimum", "components"]
    if n_rows <= _MOST_NEIGHBOR_FILL_ROWS:
        methods.append("neighbors")
    filled = [with_fill(recipe, Fill(method)) for method in methods]
    return [*filled, with_fill(recipe, None).replace(max_missing=0)]


def recipes_to_try(
    base: Recipe,
    facts: TableFacts,
    clock: str | None,
    hide: str | None,
    has_missing: bool,
    paired_by: str | None = None,
) -> tuple[list[Recipe], int]:
    """List at most `MOST_RECIPES` on the rows and columns of `base`, and count those left off.

    With `hide`, each is also tried with that column's effect removed. With missing values, some
    treat them in other ways. With `paired_by`, some center within those subjects. If there are too
    many, the recipes of the editor's menu are kept first, and rare scalings last.
    """

    def recipe_of(option: Option) -> Recipe:
        return with_steps(base, option[0]).replace(scale=option[1])

    def removing(effect: Step, options: Iterable[Option]) -> list[Option]:
        return [(with_effect_removed(steps, effect), scale) for steps, scale in options]

    usual = usual_recipes(facts.n_columns, _log_offset(facts), clock)
    suited = [each for each in usual if each.kind is facts.kind]
    options = _options(facts, usual)
    preferred = {(), *(each.steps for each in suited if each.name)}
    ranked = sorted(options, key=lambda each: (each[0] not in preferred, each[1] not in _PLAIN))
    paired = []
    if paired_by is not None and paired_by != hide:
        paired = removing(CenterWithin(paired_by), ranked[:_MOST_PAIRED])
    fills = []
    if has_missing:
        for option in [((), "standard"), *((r.steps, "none") for r in suited if r.with_fills)]:
            fills += _with_each_fill(recipe_of(option), facts.n_rows)
    versions = 1 if hide is None else 2
    room = (MOST_RECIPES - len(fills) - len(paired)) // versions
    kept = [option for option in options if option in ranked[:room]]
    left_off = versions * (len(options) - len(kept))
    if hide is not None:
        kept += removing(RegressOut(hide), kept)
    return [*map(recipe_of, kept + paired), *fills], left_off
