"""The usual recipe of each field, to set a whole side with."""

from dataclasses import dataclass

from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.steps.contract import Step
from pca_core.steps.normalizations import PER_MILLION, SNV, Total
from pca_core.steps.recipe import Recipe, cleaning
from pca_core.steps.reference_rows import PQN, SizeFactors
from pca_core.steps.series import Difference
from pca_core.steps.spectra import MSC, Smooth
from pca_core.steps.transforms import CLR, Log, Sqrt
from pca_core.uncertainty.kinds import TableFacts, TableKind, table_facts

_WIDEST_WINDOW = 11


@dataclass(frozen=True)
class StartingPoint:
    kind: TableKind
    name: str
    steps: tuple[Step, ...]
    scale: str = "none"

    def onto(self, recipe: Recipe) -> Recipe:
        """The recipe keeps its rows, columns and gaps."""
        return cleaning(recipe).replace(steps=self.steps, scale=self.scale)


def window_for(columns: int) -> int:
    """An odd smoothing window that suits a spectrum of this length."""
    return min(_WIDEST_WINDOW, max(columns // 8 * 2 + 1, 3))


def _points(facts: TableFacts, clock: str | None) -> list[StartingPoint]:
    counts, spectra = TableKind.COUNTS, TableKind.SPECTRA
    window = window_for(facts.n_columns)
    has_zeros = facts.low <= 0
    return [
        StartingPoint(counts, "Log-CPM", (Total(PER_MILLION), Log(1, 2))),
        StartingPoint(counts, "Size factors, log", (SizeFactors(), Log(1, 2))),
        StartingPoint(counts, "CLR", (CLR(0.5 if has_zeros else 0),)),
        StartingPoint(counts, "Hellinger", (Total(), Sqrt())),
        StartingPoint(
            TableKind.CONCENTRATIONS,
            "PQN, log, Pareto",
            (PQN(), Log(1 if has_zeros else 0)),
            "pareto",
        ),
        StartingPoint(spectra, "SNV", (SNV(),)),
        StartingPoint(spectra, "MSC", (MSC(),)),
        StartingPoint(spectra, "SNV, 1st derivative", (SNV(), Smooth(window, derivative=1))),
        StartingPoint(spectra, "2nd derivative", (Smooth(window, derivative=2),)),
        StartingPoint(TableKind.PRICES, "Log returns", (Difference(True, clock),)),
    ]


def clock_of(data: Dataset) -> str | None:
    """The first column of dates that orders the rows without doubt."""
    for label in data.labels:
        column = data.frame[label]
        if column.dtype.kind == "M" and column.is_unique and not column.hasnans:
            return str(label)
    return None


def starting_points(data: Dataset, recipe: Recipe) -> list[StartingPoint]:
    """Those that suit the table come first."""
    try:
        facts = table_facts(data, recipe)
    except InputError:
        facts = TableFacts(None, False, 0, data.n_rows, len(data.features))
    return sorted(_points(facts, clock_of(data)), key=lambda point: point.kind is not facts.kind)
