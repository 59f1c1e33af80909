"""A control for each kind of field, so that a step needs no code of its own here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st

from dashboard.controls import widgets
from dashboard.controls.widgets import Change, bound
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
from pca_core.data.dataset import Dataset
from pca_core.steps.contract import Step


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


def step_controls(step: Step, key: str, data: Dataset, change: Callable[[Step], None]) -> None:
    def edit(name: str, value: Any) -> None:
        change(replace(step, **{name: value}))

    for name, kind in kinds_of(type(step)).items():
        optional = name in defaults_of(type(step))
        _control(kind, f"{key} {name}", getattr(step, name), partial(edit, name), data, optional)


def _required(kind: type[Step]) -> dict[str, Kind]:
    return {name: each for name, each in kinds_of(kind).items() if name not in defaults_of(kind)}


def column_field(kind: type[Step]) -> Label | None:
    """The field for the column without which there is no such step, if it has one."""
    return next((each for each in _required(kind).values() if isinstance(each, Label)), None)


def new_step(kind: type[Step], column: str | None) -> Step:
    """A step to start from, on this column if it needs one."""
    required = _required(kind).items()
    return kind(
        **{name: column if isinstance(each, Label) else each.start for name, each in required}
    )
