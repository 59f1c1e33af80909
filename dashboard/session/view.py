"""How a visitor looks at the work. None of it is saved or undone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pca_core.diagnostics.finding import Finding
from pca_core.steps.recipe import Recipe
from pca_core.teaching.scenarios import SCENARIOS


@dataclass(frozen=True)
class Preview:
    """A finding, with the table's fingerprint and the recipe for which its figures hold."""

    side: str
    finding: Finding
    fingerprint: str
    recipe: Recipe


@dataclass
class View:
    """What a visitor is looking at, apart from the analysis itself.

    `classic` puts the scenarios on the Iris petals.
    `replaced_scaling` is each side's scaling before it was standardized. `adding` names the kind of
    step that waits in the editor for its column.
    """

    components: tuple[int, int] = (0, 1)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    classic: bool = False
    marked: tuple[str, ...] = ()
    examined: dict[str, str] = field(default_factory=dict)
    checked: str = "A"
    editing: str | None = None
    open_step: int | None = None
    adding: str | None = None
    replaced_scaling: dict[str, str] = field(default_factory=dict)
    preview: Preview | None = None

    def mark(self, rows: Iterable[str]) -> None:
        self.marked = tuple(dict.fromkeys(rows))

    def mark_too(self, rows: Iterable[str]) -> None:
        self.mark([*self.marked, *rows])

    def examine(self, side: str, row: str) -> None:
        """Choose the row that Stability explains."""
        self.examined = self.examined | {side: row}

    def check(self, side: str) -> None:
        """Choose the side that Data check shows."""
        self.checked = side

    def show_axes(self, components: Sequence[int]) -> None:
        self.components = components[0], components[1]

    def set_axis(self, axis: int, component: int) -> None:
        x, y = self.components
        if component == (y, x)[axis]:
            self.components = y, x
        else:
            self.components = (component, y) if axis == 0 else (x, component)

    def limit_axes(self, size: int) -> None:
        if size and max(self.components) >= max(size, 2):
            self.components = (0, 1)

    def edit_side(self, side: str | None, step: int | None = None) -> None:
        """Open the editor on a side, and there the controls of one step. None closes it."""
        self.editing = side
        self.open_step = step
        self.adding = None

    def ask_for_column(self, kind: str) -> None:
        self.open_step = None
        self.adding = kind

    def adjust(self, page: str, **settings: Any) -> None:
        self.settings = self.settings | {page: self.settings.get(page, {}) | settings}

    def keep_shape(self) -> None:
        """Compare the table as it is, though it looks turned or long."""
        self.adjust("compare", as_is=True)

    def show_classic(self, classic: bool) -> None:
        if classic != self.classic:
            # A scenario's settings name columns of the table that is being left.
            self.settings = {k: v for k, v in self.settings.items() if k not in SCENARIOS}
        self.classic = classic

    def set_page(self, page: str, settings: Mapping[str, Any]) -> None:
        """Take a page's settings from a link or a pin."""
        if has_classic_case(page):
            self.show_classic(settings.get("classic") is True)
        self.settings = self.settings | {
            page: {k: v for k, v in settings.items() if k != "classic"}
        }

    def of_page(self, page: str) -> dict[str, Any]:
        """A page's settings, for a link or a pin."""
        settings = self.settings.get(page, {})
        if has_classic_case(page) and self.classic:
            return settings | {"classic": True}
        return settings

    def stands_alone(self, page: str) -> bool:
        """Whether the page shows a built-in table, whatever data is open."""
        if page == "how":
            return self.settings.get(page, {}).get("table") in ("petals", "five")
        return has_classic_case(page) and self.classic

    def for_other_data(self) -> "View":
        return View(classic=self.classic, editing=self.editing)


def has_classic_case(page: str) -> bool:
    return page == "scenarios" or page in SCENARIOS
