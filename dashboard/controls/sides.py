"""Two results side by side: the part that Compare and every scenario share."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from dashboard.charts.colors import Color
from dashboard.charts.evidence import short_title, side_title
from dashboard.charts.scores import score_plots
from dashboard.controls import widgets
from dashboard.controls.widgets import action, plain, tagged
from dashboard.session.state import Session
from pca_core import Comparison, Fit, InputError
from pca_core.steps.changes import changes_between

Result = Fit | InputError
TERMS = (
    "**PC1** is the direction in which the rows differ most, and **PC2** the next. A row's "
    "**score** is its place along one; each dot is a row. A column's **weight** is how much it "
    "counts in a component, and an arrow shows its **loading**: the weight times the component's "
    "standard deviation. A **turn** of 0° is no change, and 90° an unrelated direction. Scores "
    "that **correlate** near 1 order the rows alike. **Resampling** shows how far chance alone "
    "moves the result: a yardstick, not a significance test."
)
_ONE_LINE = 62
ONE_SIDED = "There is nothing to compare until both sides can be fitted."
STANDARDIZE = "Divide each column by its standard deviation, so that all count equally."


def heading(side: str, result: Result, name: str = "", one_line: bool = False) -> None:
    if isinstance(result, InputError):
        st.warning(f"**{side} cannot be fitted.** {plain(result)}")
        return
    title = side_title(side, result, name)
    if one_line and len(title) > _ONE_LINE:
        st.markdown(tagged(side, short_title(side, result)), help=plain(title))
    else:
        st.markdown(tagged(side, title))
    for note in result.notes:
        st.caption(plain(note))


def remedy(session: Session, side: str, error: InputError) -> None:
    if error.remedy:
        recipe = session.recipe(side)
        fixed = recipe.replace(**error.remedy)
        words = ", ".join(change.after for change in changes_between(recipe, fixed))
        label = plain(f"Try {side}: {words}")
        st.button(label, key=f"{side} remedy", on_click=action(session.use, side, fixed))


def fitted_sides(session: Session) -> dict[str, Fit]:
    """The sides that have a fit. Each of the others says why not."""
    fits = {}
    for side, result in zip(
        "AB", session.analysis.results(session.data, max(session.view.components) + 1), strict=True
    ):
        if isinstance(result, Fit):
            fits[side] = result
        else:
            heading(side, result)
            remedy(session, side, result)
    return fits


def color_of(session: Session) -> Color:
    second = session.data.origin.second if session.analysis.against else None
    return Color(session.data, session.analysis.color, second)


def plots(
    results: tuple[Result, Result], comparison: Comparison | None, color: Color, **options: Any
) -> None:
    fits = [result if isinstance(result, Fit) else None for result in results]
    if any(fits):
        signs = comparison.pair.signs if comparison else None
        widgets.draw(score_plots(fits, signs, color, **options), titled=False)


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
