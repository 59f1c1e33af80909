"""Two results side by side: the part that Compare and every scenario share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from dashboard.charts.colors import Color
from dashboard.charts.comparison_figures import short_title, side_title
from dashboard.charts.figure import Figure
from dashboard.charts.lettering import text_width
from dashboard.charts.score_plots import GESTURES, PlotOptions, brushed_rows, score_plots
from dashboard.controls import layout, widgets
from dashboard.controls.widgets import action, plain, tagged
from dashboard.results import Result, fit_sides
from dashboard.session.state import Session
from pca_core import Comparison, Fit, InputError
from pca_core.steps.changes import changes_between

TERMS = (
    "**PC1** is the direction in which the rows differ most, and **PC2** the next. A row's "
    "**score** is its place along one; each dot is a row. A column's **weight** is how much it "
    "counts in a component, and an arrow shows its **loading**: the weight times the component's "
    "standard deviation. A **turn** of 0° is no change, and 90° an unrelated direction. Scores "
    "that **correlate** near 1 order the rows alike. **Resampling** shows how far chance alone "
    "moves the result: a yardstick, not a significance test."
)
_TITLE_FONT = 14
ONE_SIDED = "There is nothing to compare until both sides can be fitted."
STANDARDIZE = "Divide each column by its standard deviation, so that all count equally."


def heading(side: str, result: Result, name: str = "", room: float = np.inf) -> None:
    """Write a side's title, shortened if it is wider than `room`, or why it has no fit."""
    if isinstance(result, InputError):
        st.warning(f"**{side} cannot be fitted.** {plain(result)}")
        return
    title = side_title(side, result, name)
    if text_width(title, _TITLE_FONT) > room and len(short := short_title(side, result)) < len(
        title
    ):
        st.markdown(tagged(side, short), help=plain(title))
    else:
        st.markdown(tagged(side, title))
    for note in result.notes:
        st.caption(plain(note))


def remedy(session: Session, side: str, error: InputError, key: str = "") -> None:
    recipe = session.recipe(side)
    fixed = recipe.replace(**error.remedy) if error.remedy else recipe
    if fixed != recipe:
        words = ", ".join(change.after for change in changes_between(recipe, fixed))
        label = plain(f"Try {side}: {words}")
        st.button(label, key=f"{side} remedy{key}", on_click=action(session.use, side, fixed))


def fitted_sides(session: Session) -> dict[str, Fit]:
    """The sides that have a fit. Each of the others says why not."""
    fits = {}
    for side, result in zip("AB", fit_sides(session.analysis, session.data), strict=True):
        if isinstance(result, Fit):
            fits[side] = result
        else:
            heading(side, result)
            remedy(session, side, result)
    return fits


def color_of(session: Session) -> Color:
    second = session.data.origin.second if session.analysis.against else None
    return Color(session.data, session.color, second)


def side_by_side(
    results: tuple[Result, Result],
    comparison: Comparison | None,
    color: Color,
    options: PlotOptions,
    above: Callable[[str, Result], None],
    mark: Callable[[list[str]], None] | None = None,
) -> None:
    """Draw each side's plot below what `above` puts there. A brush hands its rows to `mark`."""
    by_side = dict(zip("AB", results, strict=True))
    fits = {side: result for side, result in by_side.items() if isinstance(result, Fit)}
    signs = comparison.signs(max(options.components) + 1) if comparison else None
    # A selection does not cross charts, so the two plots are one wherever they can be.
    together = len(fits) == 2 and not layout.is_narrow()

    def plots(drawn: str, width: int) -> None:
        figure = score_plots(fits, signs, color, replace(options, sides=drawn, width=width))
        key = f"scores {drawn} {options.components}"
        widgets.draw(figure, titled=False, **_brushing(figure, key, mark))

    for side, place in zip("AB", layout.halves(gap="small"), strict=True):
        with place.container(gap="xxsmall"):
            above(side, by_side[side])
            if side in fits and not together:
                plots(side, layout.side_width())
    if together:
        plots("AB", layout.width())
    if fits:
        st.caption(f"Drag a box to mark rows. {GESTURES}" if mark else GESTURES)


def _brushing(figure: Figure, key: str, mark: Callable[[list[str]], None] | None) -> dict[str, Any]:
    if mark is None:
        return {}

    def selected() -> None:
        # The box goes when a control is used, and the marks stay.
        rows = brushed_rows(figure, st.session_state[key]["selection"])
        if rows is not None:
            mark(rows)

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
