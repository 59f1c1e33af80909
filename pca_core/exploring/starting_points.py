"""The recipes that suit a kind of table: each field's usual ones, and all that are worth trying."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.exploring.kinds import TableFacts, TableKind, table_facts, table_kind
from pca_core.fitting.cleaning import choose_rows
from pca_core.inference.drift import find_clock
from pca_core.steps.contract import Step
from pca_core.steps.counts import VST
from pca_core.steps.distributions import Clip, Rank, YeoJohnson
from pca_core.steps.effects import CenterWithin, RegressOut
from pca_core.steps.fills import Fill
from pca_core.steps.filters import Detected, MostVariable
from pca_core.steps.normalizations import PER_MILLION, PQN, SNV, Quantile, SizeFactors, Total
from pca_core.steps.recipe import Recipe, with_fill, with_steps
from pca_core.steps.scalings import SCALINGS
from pca_core.steps.series import Difference
from pca_core.steps.spectra import MSC, Detrend, Smooth
from pca_core.steps.transforms import CLR, Log, Sqrt

_WIDEST_WINDOW = 11
MOST_RECIPES = 60
# So many of the first recipes are also tried without the subjects' differences.
_MOST_PAIRED = 12
_PLAIN = ("none", "standard")
# Yeo-Johnson takes about 10 ms for each column.
_MOST_SEARCHED = 40
_FEWEST_PARTS = 3
_MANY_COLUMNS = 1_000
TOP_COLUMNS = 500
_DETECTED = 10
# Filling from similar rows compares every pair of rows.
_MOST_NEIGHBORS = 2_000

Steps = tuple[Step, ...]
Option = tuple[Steps, str]


@dataclass(frozen=True)
class StartingPoint:
    kind: TableKind
    name: str
    steps: tuple[Step, ...]
    scale: str = "none"

    def onto(self, recipe: Recipe) -> Recipe:
        """Give a recipe these steps and this scaling, and keep its rows, columns and gaps."""
        return with_steps(recipe, self.steps).replace(scale=self.scale)


def window_for(columns: int) -> int:
    """An odd smoothing window that suits a spectrum of this length."""
    return min(_WIDEST_WINDOW, max(columns // 8 * 2 + 1, 3))


def _points(facts: TableFacts, clock: str | None) -> list[StartingPoint]:
    counts, spectra = TableKind.COUNTS, TableKind.SPECTRA
    window = window_for(facts.n_columns)
    has_zeros = facts.low <= 0
    return [
        StartingPoint(counts, f"VST, top {TOP_COLUMNS}", (VST(), MostVariable(TOP_COLUMNS))),
        StartingPoint(counts, "Log-CPM", (Total(PER_MILLION), Log(1, 2))),
        StartingPoint(counts, "Size factors, log", (SizeFactors(), Log(1, 2))),
        StartingPoint(counts, "CLR", (CLR(0.5 if has_zeros else 0),)),
        StartingPoint(counts, "Hellinger", (Total(), Sqrt())),
        StartingPoint(
            TableKind.INTENSITIES,
            "PQN, log, Pareto",
            (PQN(), Log(1 if has_zeros else 0)),
            "pareto",
        ),
        StartingPoint(spectra, "SNV", (SNV(),)),
        StartingPoint(spectra, "MSC", (MSC(),)),
        StartingPoint(spectra, "SNV, 1st derivative", (SNV(), Smooth(window, derivative=1))),
        StartingPoint(spectra, "2nd derivative", (Smooth(window, derivative=2),)),
        StartingPoint(TableKind.SERIES, "Log returns", (Difference(True, clock),)),
    ]


def starting_points(data: Dataset, recipe: Recipe) -> list[StartingPoint]:
    """List the usual recipes, starting with those that suit the table."""
    try:
        facts = table_facts(data, recipe)
        positions = np.flatnonzero(choose_rows(data, recipe))
    except InputError:
        facts = TableFacts(table_kind(data), False, 0, data.n_rows, len(data.features))
        positions = np.arange(len(data.frame))
    clock = find_clock(data, positions)
    points = _points(facts, clock.column if clock else None)
    return sorted(points, key=lambda point: point.kind is not facts.kind)


def _crossed(pipelines: Iterable[Steps], scalings: Iterable[str]) -> list[Option]:
    return list(product(pipelines, scalings))


def _log(facts: TableFacts) -> Log:
    return Log(0 if facts.low > 0 else 1)


def _general(facts: TableFacts) -> list[Option]:
    found = _crossed([()], SCALINGS)
    if facts.low >= 0:
        found += _crossed([(_log(facts),), (Sqrt(),)], SCALINGS)
    found += _crossed([(Clip(0.05),)], _PLAIN)
    found.append(((Rank(),), "none"))
    if facts.n_columns <= _MOST_SEARCHED:
        found.append(((YeoJohnson(),), "standard"))
    if facts.low >= 0 and facts.n_columns >= _FEWEST_PARTS:
        found += _crossed([(Total(),), (Total(), Sqrt())], _PLAIN)
        if facts.low > 0:
            found += _crossed([(CLR(),)], _PLAIN)
    return found


def _concentrations(facts: TableFacts) -> list[Option]:
    return _general(facts) + _crossed(
        [(PQN(),), (PQN(), _log(facts))], ("none", "pareto", "standard")
    )


def _spectra(facts: TableFacts) -> list[Option]:
    window = window_for(facts.n_columns)
    scatter: list[Steps] = [(), (SNV(),), (MSC(),)]
    baseline: list[Steps] = [
        (),
        (Detrend(),),
        (Smooth(window, derivative=1),),
        (Smooth(window, derivative=2),),
    ]
    return _crossed([first + second for second, first in product(baseline, scatter)], _PLAIN)


def _counts(facts: TableFacts) -> list[Option]:
    log = Log(1, 2)
    normalized: list[Steps] = [
        (VST(),),
        (Total(PER_MILLION), log),
        (SizeFactors(), log),
        (CLR(0.5),),
        (log, Quantile()),
    ]
    pipelines: list[Steps] = [(), (log,), (Total(),), (Total(), Sqrt()), *normalized]
    detected = Detected(_DETECTED, max(2, min(facts.n_rows // 2, 3), facts.n_rows // 10))
    filtered = [(detected, *steps) for steps in normalized]
    found = _crossed(pipelines, _PLAIN)
    if facts.n_columns >= _MANY_COLUMNS:
        found += _crossed([(*steps, MostVariable(TOP_COLUMNS)) for steps in normalized], ["none"])
    return found + _crossed(filtered, _PLAIN)


def _series(facts: TableFacts, clock: str | None) -> list[Option]:
    changes: list[Steps] = [(Difference(False, clock),)]
    if facts.low > 0:
        changes.append((Difference(True, clock),))
    return _crossed(changes, ("none", "standard", "robust"))


def _removing(effect: Step, choice: Option) -> Option:
    """The effect goes before the columns are picked, or it would help to pick them."""
    steps, scale = choice
    place = len(steps) - 1 if steps and steps[-1].ranks_by_variance else len(steps)
    return (*steps[:place], effect, *steps[place:]), scale


def _other_fills(base: Recipe, facts: TableFacts) -> list[Recipe]:
    """Take a usual recipe or two with each fill, and on the complete columns alone."""
    usual: list[Option] = [((), "standard")]
    if facts.kind is TableKind.COUNTS:
        usual.append(((Total(PER_MILLION), Log(1, 2)), "none"))
    elif facts.kind is TableKind.INTENSITIES:
        usual.append(((PQN(), _log(facts)), "none"))
    methods = ["median", "minimum", "components"]
    if facts.n_rows <= _MOST_NEIGHBORS:
        methods.append("neighbors")
    recipes = []
    for steps, scale in usual:
        recipe = with_steps(base, steps).replace(scale=scale)
        recipes += [with_fill(recipe, Fill(method)) for method in methods]
        recipes.append(with_fill(recipe, None).replace(max_missing=0))
    return recipes


def recipes_to_try(
    base: Recipe,
    facts: TableFacts,
    clock: str | None,
    hide: str | None,
    has_missing: bool,
    paired_by: str | None = None,
) -> tuple[list[Recipe], int]:
    """List at most `MOST_RECIPES` on the rows and columns of `base`, and count those left off.

    With `hide`, each is also tried with that removed. With gaps, some try other ways to treat them.
    With `paired_by`, some center within those subjects. The usual recipes of the table's kind get
    their places first, and rare scalings last.
    """
    by_kind = {
        TableKind.COUNTS: _counts,
        TableKind.SPECTRA: _spectra,
        TableKind.INTENSITIES: _concentrations,
    }
    choices = by_kind[facts.kind](facts) if facts.kind in by_kind else _general(facts)
    if facts.drifts:
        choices = [choices[0], *_series(facts, clock), *choices[1:]]
    usual = {(), *(point.steps for point in _points(facts, clock) if point.kind is facts.kind)}
    ranked = sorted(choices, key=lambda each: (each[0] not in usual, each[1] not in _PLAIN))
    paired = []
    if paired_by is not None and paired_by != hide:
        paired = [_removing(CenterWithin(paired_by), each) for each in ranked[:_MOST_PAIRED]]
    fills = _other_fills(base, facts) if has_missing else []
    versions = 1 if hide is None else 2
    room = (MOST_RECIPES - len(fills) - len(paired)) // versions
    kept = [choice for choice in choices if choice in ranked[:room]]
    left_off = versions * (len(choices) - len(kept))
    if hide is not None:
        kept += [_removing(RegressOut(hide), choice) for choice in kept]
    recipes = [with_steps(base, steps).replace(scale=scale) for steps, scale in kept + paired]
    return recipes + fills, left_off
