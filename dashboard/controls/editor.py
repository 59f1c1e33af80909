"""The editor of one side's recipe. It stands in the sidebar, so that both plots stay in view.

A step needs no code of its own here: each of its fields gets the control for its `Kind`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.widgets import Change, action, bound, plain, tagged
from dashboard.session.state import Session
from pca_core.arguments import (
    ByColumn,
    Choice,
    Features,
    Flag,
    Kind,
    Label,
    Labels,
    Number,
    Whole,
    defaults_of,
    kinds_of,
)
from pca_core.comparing.plotted_rows import default_color
from pca_core.comparing.sides import OTHER_SIDE
from pca_core.data.dataset import Dataset
from pca_core.errors import InputError
from pca_core.exploring.starting_points import starting_points
from pca_core.fitting.cleaning import labels_under
from pca_core.steps import REGISTRY
from pca_core.steps.changes import CODES, COLUMNS, ROWS
from pca_core.steps.contract import Step
from pca_core.steps.fills import MISSING, Fill, fill_for
from pca_core.steps.order import caution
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


def _rows(side: Editable) -> None:
    kept = side.recipe.keep_rows

    def keep(label: str, values: list[str]) -> None:
        side.set(keep_rows={k: v for k, v in {**kept, label: values}.items() if v})

    for label in dict.fromkeys([*kept, *side.data.labels[:_LABELS_OFFERED]]):
        values = labels_under(side.data, side.recipe).text(label).unique()
        widgets.choose_some(
            f"Keep only these of {plain(label)}",
            side.key(f"keep {label}"),
            values,
            kept.get(label, ()),
            partial(keep, label),
            placeholder="All",
        )
    widgets.choose_some(
        "Exclude rows",
        side.key("exclude_rows"),
        side.data.frame.index,
        side.recipe.exclude_rows,
        side.setter("exclude_rows"),
    )


def _columns(side: Editable) -> None:
    recipe = side.recipe
    axis = side.data.numbers.numbered.values()
    widgets.choose_some(
        "Exclude columns",
        side.key("exclude_columns"),
        side.data.features,
        recipe.exclude_columns,
        side.setter("exclude_columns"),
    )
    if axis:
        whole = min(axis), max(axis)
        ends = list(map(float, recipe.column_range or whole))

        def move(end: int, value: float | None) -> None:
            value = whole[end] if value is None else float(value)
            chosen = (value, ends[1]) if end == 0 else (ends[0], value)
            side.set(column_range=None if chosen == whole else chosen)

        with st.container(horizontal=True):
            for end, label in enumerate(("Keep columns from", "to")):
                widgets.optional_number(
                    label, side.key(f"range {end}"), ends[end], partial(move, end)
                )
    st.text_input(
        "Keep names like",
        placeholder="gene_*",
        help="`*` stands for any text.",
        **side.bound("column_pattern"),
    )
    # The Most variable step does this job, but a link, a saved analysis or a remedy can set it.
    if recipe.most_variable:
        st.button(
            f"Remove the limit of {count(recipe.most_variable, 'most variable column')}",
            key=side.key("most_variable"),
            on_click=action(side.set, most_variable=None),
        )
    most = None if recipe.max_missing is None else round(100.0 * recipe.max_missing, 10)

    def limit(percent: float | None) -> None:
        if percent is not None and not 0 <= percent <= 100:
            raise InputError(f"The share of empty cells must be from 0 to 100%, not {percent:g}.")
        side.set(max_missing=None if percent is None else percent / 100)

    label = "Keep columns at most this % empty"
    widgets.optional_number(label, side.key("max_missing"), most, limit, placeholder="All")


def _codes(side: Editable) -> None:
    codes = side.recipe.missing_codes

    def change(column: str | None, texts: list[str]) -> None:
        try:
            values = [float(text) for text in texts]
        except ValueError:
            raise InputError("A missing-value code must be a number, such as -999.") from None
        side.set(missing_codes={**codes, column: values} if isinstance(codes, Mapping) else values)

    each: Mapping[Any, Any] = codes if isinstance(codes, Mapping) else {None: codes}
    for column, values in list(each.items())[:_CODED_COLUMNS_SHOWN]:
        label = f"Treat as missing in {plain(column or 'all columns')}"
        texts = [f"{value:.12g}" for value in values]
        widgets.choose_some(
            label,
            side.key(f"codes {column}"),
            [],
            texts,
            partial(change, column),
            accept_new_options=True,
            placeholder="Type a code, such as -999",
        )


def _missing_values(side: Editable) -> None:
    def change(key: str) -> None:
        side.session.use(side.side, with_fill(side.recipe, fill_for(key)))

    fill = fill_of(side.recipe)
    options = dict(MISSING)
    if isinstance(fill, Fill):
        options[fill.method] = fill.describe()
    current = fill.method if isinstance(fill, Fill) else "drop"
    widgets.menu("Rows with missing values", side.key("missing"), options, current, change)
    st.caption("Dropping loses rows; a mean or median fill weakens correlations.")
    _codes(side)


def _cleaning_controls(side: Editable) -> None:
    sections = {
        "Rows": (ROWS, _rows),
        "Columns": (COLUMNS, _columns),
        "Missing values": (CODES, _missing_values),
    }
    for title, (part, controls) in sections.items():
        icon = ":material/check:" if part.differs(side.recipe, DEFAULT) else None
        # With `on_change`, another icon would make another expander, and that one starts closed.
        with st.expander(title, icon=icon, key=side.key(f"section {title}")):
            controls(side)


def _scaling_controls(side: Editable) -> None:
    st.checkbox("Center the columns", **side.bound("center"))
    labels = {key: capitalized(scaling.label) for key, scaling in SCALINGS.items()}
    widgets.menu("Scaling", side.key("scale"), labels, side.recipe.scale, side.setter("scale"))
    st.caption(f"This assumes that {SCALINGS[side.recipe.scale].assumes}.")


def _number(kind: Number | Whole, key: str, value: float, change: Change) -> None:
    options: dict[str, Any] = {"step": 1.0, "format": "%.7g"}
    if isinstance(kind, Whole):
        options = {"min_value": kind.low, "max_value": kind.high, "step": kind.step}
    elif kind.high <= 1:
        options["step"] = 0.01
    value = value if isinstance(kind, Whole) else float(value)
    st.number_input(kind.label, help=kind.help or None, **options, **bound(key, value, change))


def _control(
    kind: Kind, key: str, value: Any, change: Change, data: Dataset, optional: bool
) -> None:
    any_column = chain(data.labels, data.features)
    about = kind.help or None
    match kind:
        case Number() | Whole():
            _number(kind, key, value, change)
        case Flag():
            st.checkbox(kind.label, help=about, **bound(key, value, change))
        case Choice():
            widgets.menu(kind.label, key, {each: each for each in kind.options}, value, change)
        case Label():
            none = "None" if optional else ""
            widgets.choose_one(kind.label, key, any_column, value, change, none, help=about)
        case Labels():
            widgets.choose_some(kind.label, key, any_column, value, change, help=about)
        case Features():
            widgets.choose_some(
                kind.label,
                key,
                data.features,
                value or (),
                lambda names: change(names or None),
                placeholder="All",
            )
        case ByColumn():
            widgets.unit_columns(key, data.features, value, change)
            widgets.unit_menus(key, value, change)
        case _:
            raise NotImplementedError(f"There is no control for {type(kind).__name__}.")


def _step_controls(step: Step, key: str, data: Dataset, change: Callable[[Step], None]) -> None:
    def edit(name: str, value: Any) -> None:
        change(replace(step, **{name: value}))

    for name, kind in kinds_of(type(step)).items():
        optional = name in defaults_of(type(step))
        _control(kind, f"{key} {name}", getattr(step, name), partial(edit, name), data, optional)


def _required(kind: type[Step]) -> dict[str, Kind]:
    return {name: each for name, each in kinds_of(kind).items() if name not in defaults_of(kind)}


def _column_field(kind: type[Step]) -> Label | None:
    """Return the field that names the column which this kind of step requires, if any."""
    return next((each for each in _required(kind).values() if isinstance(each, Label)), None)


def _new_step(kind: type[Step], column: str | None) -> Step:
    """Build a step with its starting values, on this column if it requires one."""
    required = _required(kind).items()
    return kind(
        **{name: column if isinstance(each, Label) else each.start for name, each in required}
    )


def order_warning(recipe: Recipe) -> None:
    if mistake := caution(recipe.pipeline):
        about = f"{mistake.message} Edit the steps to swap them."
        st.markdown(":red-badge[:material/warning: Order]", width="content", help=about)


def _step(side: Editable, k: int, step: Step) -> None:
    session = side.session
    opened = session.view.open_step == k
    is_last = k == len(side.recipe.pipeline) - 1

    def button(icon: str, about: str, act: Callable[..., None], to: int | None, off: bool) -> None:
        st.button(
            "",
            icon=f":material/{icon}:",
            key=widgets.once(side.key(f"{about} {k}"), step),
            help=about,
            type="tertiary",
            disabled=off,
            on_click=action(act, side.side, k, to),
        )

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{step.title}**",
            icon=":material/expand_more:" if opened else ":material/chevron_right:",
            key=side.key(f"Open {k}"),
            type="tertiary",
            on_click=partial(session.view.edit_side, side.side, None if opened else k),
        )
        st.space("stretch")
        button("arrow_upward", "Earlier", session.move_step, k - 1, k == 0)
        button("arrow_downward", "Later", session.move_step, k + 1, is_last)
        button("close", "Remove", session.replace_step, None, False)
    if opened:
        st.caption(f"This assumes that {step.assumes}.")
        key = side.key(f"step {k} {type(step).__name__}")
        _step_controls(step, key, side.data, partial(session.replace_step, side.side, k))


def _add_menu(side: Editable) -> None:
    session = side.session

    def add(name: str, column: str | None) -> None:
        session.add_step(side.side, _new_step(REGISTRY[name], column))

    def chosen(name: str) -> None:
        # The color is what the user wants to see, so no step starts by removing it.
        column = default_color(side.data, other_than=session.color)
        if column is None and _column_field(REGISTRY[name]):
            session.view.ask_for_column(name)
        else:
            add(name, column)

    if (name := session.view.adding) and (field := _column_field(REGISTRY[name])):
        widgets.choose_one(
            f"{REGISTRY[name].title}: {field.label.lower()}",
            side.key("new column"),
            (*side.data.labels, *side.data.features),
            None,
            partial(add, name),
            placeholder="Choose a column",
        )
    titles = {name: kind.title for name, kind in REGISTRY.items()}
    widgets.pick("Add a step", side.key("add"), titles, chosen)


def _start_menu(side: Editable) -> None:
    points = {point.name: point for point in starting_points(side.data, side.recipe)}
    titles = {name: f"{capitalized(point.kind.value)}: {name}" for name, point in points.items()}

    def start(name: str) -> None:
        side.session.use(side.side, points[name].onto(side.recipe))
        side.session.view.edit_side(side.side)

    widgets.pick("Start from…", side.key("start"), titles, start)


def _caution(side: Editable) -> None:
    if mistake := caution(side.recipe.pipeline):
        st.warning(mistake.message)
        swap = action(side.session.use_steps, side.side, mistake.mended)
        st.button("Swap them", key=side.key("swap"), on_click=swap)


def editor(session: Session, name: str) -> None:
    side = Editable(session, name)
    other = OTHER_SIDE[name]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(tagged(name, f"Steps of {name}"), width="content")
        st.space("stretch")
        st.button("Done", on_click=partial(session.view.edit_side, None))
    _start_menu(side)
    for k, step in enumerate(side.recipe.pipeline):
        _step(side, k, step)
    _caution(side)
    _add_menu(side)
    st.button(
        f"Copy {name} to {other}",
        icon=":material/content_copy:",
        type="tertiary",
        disabled=side.recipe == session.recipe(other),
        on_click=action(session.use, other, side.recipe),
    )
    st.caption("Before the steps")
    _cleaning_controls(side)
    st.caption("After the steps")
    _scaling_controls(side)
    st.divider()
