"""How a visitor looks at the work. None of it is saved or undone, and it ends with its table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from dashboard.session.new_rows import NewRows
from dashboard.session.workspace import TableWork
from pca_core.diagnostics.finding import Finding
from pca_core.steps.recipe import Recipe


@dataclass(frozen=True)
class Preview:
    """A finding, with the table's fingerprint and the recipe for which its figures hold."""

    side: str
    finding: Finding
    fingerprint: str
    recipe: Recipe


@dataclass(frozen=True)
class Offer:
    """Another table's work, which one button applies: the `whole` of it, or only its recipes."""

    work: TableWork
    whole: bool = False


@dataclass
class View:
    """What a visitor is looking at, apart from the analysis itself.

    `replaced_scaling` is each side's scaling before it was standardized. `adding` names the kind of
    step that waits in the editor for its column.
    """

    marked: tuple[str, ...] = ()
    checked: str = "B"
    editing: str | None = None
    open_step: int | None = None
    adding: str | None = None
    replaced_scaling: dict[str, str] = field(default_factory=dict)
    preview: Preview | None = None
    offer: Offer | None = None
    new_rows: NewRows | None = None

    def mark(self, rows: Iterable[str]) -> None:
        self.marked = tuple(dict.fromkeys(rows))

    def mark_too(self, rows: Iterable[str]) -> None:
        self.mark([*self.marked, *rows])

    def check(self, side: str) -> None:
        """Choose the side that Data check shows."""
        self.checked = side

    def edit_side(self, side: str | None, step: int | None = None) -> None:
        """Open the editor on a side, and there the controls of one step. None closes it."""
        self.editing = side
        self.open_step = step
        self.adding = None

    def ask_for_column(self, kind: str) -> None:
        self.open_step = None
        self.adding = kind
