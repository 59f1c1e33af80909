"""The controls for the parts of a recipe that come before and after its steps."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.widgets import Change, bound, plain
from dashboard.session.state import Session
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.fitting.cleaning import labels_under
from pca_core.steps.changes import CODES, COLUMNS, ROWS
from pca_core.steps.fills import MISSING, Fill, fill_for
from pca_core.steps.recipe import DEFAULT, Recipe, fill_of, with_fill
from pca_core.steps.scalings import SCALINGS
from pca_core.wording import capitalized, count

_LABELS_OFFERED = 6
_CODED_COLUMNS_SHOWN = 20


@dataclass(frozen=True)
class Editable:
    """One side's recipe, as controls show and change it."""

    session: Session
    side: str

    @property
    def data(self) -> Dataset:
        return self.session.table(self.side)

    @property
    def recipe(self) -> Recipe:
        return self.session.recipe(self.side)

    def key(self, name: str) -> str:
        return f"{self.side} {name}"

    def set(self, **changes: Any) -> None:
        self.session.edit(self.side, **changes)

    def setter(self, field: str) -> Change:
        return lambda value: self.set(**{field: value})

    def bound(self, field: str) -> dict[str, Any]:
        return bound(self.key(field), getattr(self.recipe, field), self.setter(field))

    def menu(self, label: str, field: str, labels: Mapping[str, str]) -> None:
        labels = {key: capitalized(text) for key, text in labels.items()}
        widgets.menu(
            label, self.key(field), labels, getattr(self.recipe, field), self.setter(field)
        )


def _rows(e: Editable) -> None:
    kept = e.recipe.keep_rows

    def keep(label: str, values: list[str]) -> None:
        e.set(keep_rows={k: v for k, v in {**kept, label: values}.items() if v})

    for label in dict.fromkeys([*kept, *e.data.labels[:_LABELS_OFFERED]]):
        values = labels_under(e.data, e.recipe).text(label).unique()
        widgets.choose_some(
            f"Keep only these of {plain(label)}",
            e.key(f"keep {label}"),
            values,
            kept.get(label, ()),
            partial(keep, label),
            placeholder="All",
        )
    widgets.choose_some(
        "Exclude rows",
        e.key("exclude_rows"),
        e.data.frame.index,
        e.recipe.exclude_rows,
        e.setter("exclude_rows"),
    )


def _columns(e: Editable) -> None:
    recipe = e.recipe
    axis = e.data.numbers.numbered.values()
    widgets.choose_some(
        "Exclude columns",
        e.key("exclude_columns"),
        e.data.features,
        recipe.exclude_columns,
        e.setter("exclude_columns"),
    )
    if axis:
        whole = min(axis), max(axis)
        ends = list(map(float, recipe.column_range or whole))

        def move(end: int, value: float | None) -> None:
            value = whole[end] if value is None else float(value)
            chosen = (value, ends[1]) if end == 0 else (ends[0], value)
            e.set(column_range=None if chosen == whole else chosen)

        with st.container(horizontal=True):
            for end, label in enumerate(("Keep columns from", "to")):
                widgets.optional_number(label, e.key(f"range {end}"), ends[end], partial(move, end))
    st.text_input(
        "Keep names like",
        placeholder="gene_*",
        help="`*` stands for any text.",
        **e.bound("column_pattern"),
    )
    # The Most variable step does this job, but a link, a saved analysis or a remedy can set it.
    if recipe.most_variable:
        st.button(
            f"Remove the limit of {count(recipe.most_variable, 'most variable column')}",
            key=e.key("most_variable"),
            on_click=widgets.action(e.set, most_variable=None),
        )
    most = None if recipe.max_missing is None else round(100.0 * recipe.max_missing, 10)

    def limit(percent: float | None) -> None:
        if percent is not None and not 0 <= percent <= 100:
            raise InputError(f"The share of empty cells must be from 0 to 100%, not {percent:g}.")
        e.set(max_missing=None if percent is None else percent / 100)

    label = "Keep columns at most this % empty"
    widgets.optional_number(label, e.key("max_missing"), most, limit, placeholder="All")


def _codes(e: Editable) -> None:
    codes = e.recipe.missing_codes

    def change(column: str | None, texts: list[str]) -> None:
        try:
            values = [float(text) for text in texts]
        except ValueError:
            raise InputError("A missing-value code must be a number, such as -999.") from None
        e.set(missing_codes={**codes, column: values} if isinstance(codes, Mapping) else values)

    each: Mapping[Any, Any] = codes if isinstance(codes, Mapping) else {None: codes}
    for column, values in list(each.items())[:_CODED_COLUMNS_SHOWN]:
        label = f"Treat as missing in {plain(column or 'all columns')}"
        texts = [f"{value:.12g}" for value in values]
        widgets.choose_some(
            label,
            e.key(f"codes {column}"),
            [],
            texts,
            partial(change, column),
            accept_new_options=True,
            placeholder="Type a code, such as -999",
        )


def _gaps(e: Editable) -> None:
    def change(key: str) -> None:
        e.session.use(e.side, with_fill(e.recipe, fill_for(key)))

    fill = fill_of(e.recipe)
    options = dict(MISSING)
    if isinstance(fill, Fill):
        options[fill.method] = fill.describe()
    current = fill.method if isinstance(fill, Fill) else "drop"
    widgets.menu("Rows with gaps", e.key("missing"), options, current, change)
    st.caption("Dropping loses rows; a mean or median fill weakens correlations.")
    _codes(e)


def cleaning_controls(side: Editable) -> None:
    sections = {
        "Rows": ((ROWS,), _rows),
        "Columns": ((COLUMNS,), _columns),
        "Gaps": ((CODES,), _gaps),
    }
    for title, (parts, controls) in sections.items():
        used = any(part.differs(side.recipe, DEFAULT) for part in parts)
        icon = ":material/check:" if used else None
        # With `on_change`, another icon would make another expander, and that one starts closed.
        with st.expander(title, icon=icon, key=side.key(f"section {title}")):
            controls(side)


def scaling_controls(side: Editable) -> None:
    st.checkbox("Center the columns", **side.bound("center"))
    side.menu("Scaling", "scale", {key: scaling.label for key, scaling in SCALINGS.items()})
    st.caption(f"This assumes that {SCALINGS[side.recipe.scale].assumes}.")
