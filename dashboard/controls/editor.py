"""The controls under "More steps": one editor for each step of a recipe."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.widgets import Change, action, bound, plain
from dashboard.session.state import Session
from pca_core import Dataset, InputError, Recipe
from pca_core.data.dataset import label_text
from pca_core.steps.choices import DIFFERENCES, MISSING, NORMALIZATIONS, SCALINGS, TRANSFORMS
from pca_core.steps.recipe import DEFAULT, STEPS
from pca_core.wording import capitalized


@dataclass(frozen=True)
class Editor:
    session: Session
    side: str

    @property
    def data(self) -> Dataset:
        return self.session.data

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

    def label_menu(self, label: str, field: str, none: str) -> None:
        names = chain(self.data.labels, self.data.features)
        widgets.choose_one(
            label, self.key(field), names, getattr(self.recipe, field), self.setter(field), none
        )


def _rows(e: Editor) -> None:
    kept = e.recipe.keep_rows

    def keep(label: str, values: list[str]) -> None:
        e.set(keep_rows={k: v for k, v in {**kept, label: values}.items() if v})

    for label in dict.fromkeys([*kept, *e.data.labels[:6]]):
        values = label_text(e.data, label).unique()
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


def _columns(e: Editor) -> None:
    recipe, axis = e.recipe, e.data._axis
    widgets.choose_some(
        "Exclude columns",
        e.key("exclude_columns"),
        e.data.features,
        recipe.exclude_columns,
        e.setter("exclude_columns"),
    )
    if axis is not None:
        whole = float(axis.min()), float(axis.max())
        ends = list(map(float, recipe.column_range or whole))

        def move(end: int, value: float | None) -> None:
            value = whole[end] if value is None else value
            chosen = (value, ends[1]) if end == 0 else (ends[0], value)
            e.set(column_range=None if chosen == whole else chosen)

        with st.container(horizontal=True):
            for end, label in enumerate(("Keep columns from", "to")):
                st.number_input(
                    label,
                    value=None,
                    step=1.0,
                    format="%g",
                    **bound(e.key(f"range {end}"), ends[end], partial(move, end)),
                )
    st.text_input(
        "Keep names like",
        placeholder="gene_*",
        help="`*` stands for any text.",
        **e.bound("column_pattern"),
    )
    st.number_input(
        "Keep the N most variable",
        min_value=1,
        value=None,
        placeholder="All",
        **e.bound("most_variable"),
    )
    most = None if recipe.max_missing is None else round(100.0 * recipe.max_missing, 10)
    change = bound(
        e.key("max_missing"), most, lambda share: e.set(max_missing=share and share / 100)
    )
    st.number_input(
        "Keep columns at most this % empty",
        0.0,
        100.0,
        None,
        5.0,
        "%g",
        placeholder="All",
        **change,
    )


def _codes(e: Editor) -> None:
    codes = e.recipe.missing_codes

    def change(column: str | None, texts: list[str]) -> None:
        try:
            values = [float(text) for text in texts]
        except ValueError:
            raise InputError("A missing-value code must be a number, such as -999.") from None
        e.set(missing_codes={**codes, column: values} if isinstance(codes, Mapping) else values)

    each: Mapping[Any, Any] = codes if isinstance(codes, Mapping) else {None: codes}
    for column, values in list(each.items())[:20]:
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


def _transform(e: Editor) -> None:
    current = e.recipe.transform
    by_column: Mapping[str, str] = {} if isinstance(current, str) else current
    labels = {key: capitalized(transform.label) for key, transform in TRANSFORMS.items()}
    used = [current] if isinstance(current, str) else list(dict.fromkeys(current.values()))

    def change(old: str, new: str, columns: list[str]) -> None:
        others = {name: kind for name, kind in by_column.items() if kind != old}
        chosen = dict.fromkeys(columns, new) if new != "none" else {}
        e.set(transform=others | chosen or new)

    for i, kind in enumerate(used):
        columns = [name for name, each in by_column.items() if each == kind]
        widgets.menu(
            "Transform",
            e.key(f"transform {i}"),
            labels,
            kind,
            partial(change, kind, columns=columns),
        )
        if kind != "none":
            widgets.choose_some(
                "Of these columns",
                e.key(f"transformed {i}"),
                e.data.features,
                columns,
                partial(change, kind, kind),
                placeholder="All",
            )


def _smooth(e: Editor) -> None:
    recipe = e.recipe

    def choose(derivative: int | None) -> None:
        if derivative is None:
            e.set(smooth_window=0, smooth_order=2, derivative=0)
        else:
            window = recipe.smooth_window or (11 if len(e.data.features) > 30 else 3)
            e.set(
                smooth_window=window,
                smooth_order=max(recipe.smooth_order, derivative),
                derivative=derivative,
            )

    kinds = {-1: "None", 0: "Smooth", 1: "First derivative", 2: "Second derivative"}
    chosen = recipe.derivative if recipe.smooth_window else -1
    widgets.menu(
        "Savitzky-Golay filter",
        e.key("filter"),
        kinds,
        chosen,
        lambda kind: choose(None if kind < 0 else kind),
    )
    if recipe.smooth_window:
        with st.container(horizontal=True):
            st.number_input("Window, in columns", 1, 9999, step=2, **e.bound("smooth_window"))
            st.number_input("Polynomial order", 0, 6, **e.bound("smooth_order"))


def _difference(e: Editor) -> None:
    labels = {key: capitalized(text) for key, text in DIFFERENCES.items()}

    def choose(kind: str) -> None:
        e.set(difference=kind, order_by=None if kind == "none" else e.recipe.order_by)

    widgets.menu("Use", e.key("difference"), labels, e.recipe.difference, choose)
    if e.recipe.difference != "none":
        e.label_menu("In the order of", "order_by", "The file")


def _center(e: Editor) -> None:
    st.checkbox("Center: subtract each column's mean", **e.bound("center"))
    e.label_menu("Center within the groups of", "center_within", "No groups")


def _scale(e: Editor) -> None:
    e.menu("Scaling", "scale", {key: scaling.label for key, scaling in SCALINGS.items()})
    st.caption(f"This assumes that {SCALINGS[e.recipe.scale].assumes}.")


_EDITORS: dict[str, tuple[str, Callable[[Editor], None]]] = {
    "rows": ("To look at one group alone, or leave out a faulty row.", _rows),
    "columns": ("To drop IDs and outcomes, or to narrow a wide table.", _columns),
    "codes": ("When a number such as -999 stands for “not measured”.", _codes),
    "missing": (
        "Dropping loses rows; a mean or median fill weakens correlations.",
        lambda e: e.menu("Rows with gaps", "missing", MISSING),
    ),
    "units": (
        "To see whether the result depends on the units.",
        lambda e: widgets.unit_factors(
            e.key("units"), e.data.features, e.recipe.units, e.setter("units")
        ),
    ),
    "transform": ("A log for skewed amounts; the log-ratio for parts of a whole.", _transform),
    "normalize": (
        "When rows differ in total, rating habit or light scatter.",
        lambda e: e.menu("Each row", "normalize", {k: n.label for k, n in NORMALIZATIONS.items()}),
    ),
    "smooth": ("For spectra: smoothing removes noise, a derivative the baseline.", _smooth),
    "difference": ("For time series: compare changes, not levels that drift.", _difference),
    "center": ("Centering within a batch removes the differences between batches.", _center),
    "scale": ("When the columns' units or spreads are not comparable.", _scale),
}


def more_steps(session: Session, side: str) -> None:
    editor = Editor(session, side)
    active = [step for step in STEPS if step.active(editor.recipe)]
    with st.container(gap="xxsmall", width=380):
        with st.container(gap="xxsmall"):
            for step in active:
                without = step.copied(DEFAULT, editor.recipe)
                st.button(
                    plain(f"{step.title}: {step.words(editor.recipe)}"),
                    key=editor.key(f"remove {step.key}"),
                    icon=":material/close:",
                    type="tertiary",
                    help="Remove this step",
                    on_click=action(session.use, side, without),
                )
        st.caption("All steps, in the order in which they run")
        for step in STEPS:
            when, edit = _EDITORS[step.key]
            with st.expander(step.title, key=editor.key(f"step {step.key}")):
                st.caption(when)
                edit(editor)
