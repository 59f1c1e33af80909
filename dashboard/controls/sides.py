"""Two results side by side: the part that Compare and every scenario share."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.charts.colors import Color, color_in
from dashboard.charts.comparison_figures import side_title
from dashboard.charts.figure import Figure
from dashboard.charts.score_plots import (
    GESTURES,
    PlotOptions,
    brushed_rows,
    clicked_rows,
    score_plots,
)
from dashboard.controls import layout, widgets
from dashboard.controls.widgets import action, plain, tagged
from dashboard.session.state import Session
from dashboard.session.view import View
from pca_core import Fit, InputError
from pca_core.comparing.sides import Sides
from pca_core.steps.changes import changes_between

TERMS = (
    "**PC1** is the direction in which the rows differ most, and **PC2** the next. A row's "
    "**score** is its place along one; each dot is a row. A column's **weight** is how much it "
    "counts in a component, and an arrow shows its **loading**: the weight times the component's "
    "standard deviation. A row is **placed right** if a straight-line rule, learned from the "
    "other rows, tells its group from its place in the plot. Groups are **apart** when that holds "
    "for 90% of the rows, on average over the groups, and for 75% in each. They are **partly "
    "apart** at a quarter of the way from guessing to 100%, and **mixed** below that. A result is "
    "**unconfirmed** if chance could give it, or if there is no valid test."
)
STANDARDIZE = "Divide each column by its standard deviation, so that all count equally."


def heading(side: str, fitted: Fit, with_notes: bool = True) -> None:
    """Write a side's title, and the notes of its fit."""
    about = plain(fitted.describe()) if fitted.recipe.pipeline else None
    st.markdown(tagged(side, side_title(side, fitted)), help=about)
    for note in fitted.notes_beside_title if with_notes else ():
        st.caption(plain(note))


def failure(side: str, error: InputError) -> None:
    """Say why a side has no fit."""
    st.warning(f"**{side} cannot be fitted.** {plain(error)}")


def remedy(session: Session, side: str, error: InputError, key: str = "") -> None:
    recipe = session.recipe(side)
    fixed = recipe.replace(**error.remedy) if error.remedy else recipe
    if fixed != recipe:
        words = ", ".join(change.after for change in changes_between(recipe, fixed))
        label = plain(f"Try {side}: {words}")
        st.button(label, key=f"{side} remedy{key}", on_click=action(session.use, side, fixed))


def fitted_sides(session: Session) -> dict[str, Fit]:
    """The sides that have a fit. Each of the others says why not."""
    sides = session.sides
    for side, error in sides.errors.items():
        failure(side, error)
        remedy(session, side, error)
    return sides.fits


def color_of(session: Session) -> Color:
    return color_in(session.choices, session.data)


def places() -> list[tuple[str, Any]]:
    """Make a place for each side, as wide as its plot."""
    halves = zip("AB", layout.halves(gap="small"), strict=True)
    return [(side, half.container(gap="xxsmall")) for side, half in halves]


def side_by_side(
    sides: Sides,
    color: Color,
    options: PlotOptions,
    above: Callable[[str], None],
    view: View | None = None,
    below: Callable[[str, Fit], None] = lambda side, fitted: None,
    chart: Callable[[Mapping[str, Fit], Color, PlotOptions], Figure] = score_plots,
) -> Any:
    """Draw each side's plot between `above` and `below`. A box or a click marks rows in `view`.

    Return a place under both sides, for what arrives late.
    """
    fits = sides.fits
    # A selection does not cross charts, so the two plots are one wherever they can be.
    together = len(fits) == 2 and not layout.is_narrow()

    remarks: dict[str, None] = {}

    def plots(drawn: str, width: int) -> None:
        figure = chart(fits, color, replace(options, sides=drawn, width=width))
        key = f"scores {drawn} {options.components}"
        widgets.draw(replace(figure, caption=""), titled=False, **_marking(figure, key, view))
        remarks[plain(figure.caption)] = None

    for side, place in places():
        with place:
            above(side)
            if side in fits and not together:
                plots(side, layout.side_width())
                below(side, fits[side])
    if together:
        plots("AB", layout.width())
        for side, place in places():
            with place:
                below(side, fits[side])
    late = st.container(gap=None)
    if fits:
        marking = "Click a dot or drag a box to mark rows." if view else ""
        st.caption(" ".join(filter(None, [*remarks, marking, GESTURES])))
    return late


def _marking(figure: Figure, key: str, view: View | None) -> dict[str, Any]:
    if view is None:
        return {}

    def selected() -> None:
        selections = st.session_state[key]["selection"]
        if clicked := clicked_rows(figure, selections):
            view.mark_too(clicked)
        # The box goes when a control is used, and the marks stay.
        elif (boxed := brushed_rows(figure, selections)) is not None:
            view.mark(boxed)

    # Streamlit resets a zoom that it does not report whenever the data change, as marking does.
    reported = [param["name"] for param in figure.spec["params"] if param["name"] != "hover"]
    return {"key": key, "on_select": selected, "selection_mode": reported}


def pin_button(suggestion: str, pin: Callable[[str], None]) -> None:
    popover = st.popover(
        "Pin", icon=":material/keep:", type="tertiary", key="pin", on_change="rerun"
    )

    def save() -> None:
        pin(st.session_state["pin name"] or suggestion)
        st.session_state["pin"] = False

    if popover.open:
        with popover, st.form("pin form", clear_on_submit=True, border=False):
            st.text_input("Name", placeholder=suggestion, key="pin name")
            st.form_submit_button("Pin this comparison", on_click=action(save))
