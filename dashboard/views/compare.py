"""Two recipes side by side."""

from functools import partial

import streamlit as st

from dashboard.charts.score_plots import PlotOptions
from dashboard.charts.shares import shares_figure
from dashboard.controls import drawing, layout, reading, sides, taken, widgets
from dashboard.controls.editor import order_warning
from dashboard.controls.widgets import bound
from dashboard.session.state import Session
from dashboard.views import details, marks
from pca_core import Fit
from pca_core.comparing.summary import pairing
from pca_core.diagnostics import data_check
from pca_core.inference.separation import Separation, axes_in_words, further
from pca_core.narrating.verdict import Verdict, caption
from pca_core.narrating.verdict import verdict as verdict_of
from pca_core.progress import checkpoint
from pca_core.steps.changes import changes_between
from pca_core.wording import count, listing

_ONE_SIDED = "There is nothing to compare until both sides can be fitted."
_WHY_STANDARDIZE = (
    "Standardizing lets all columns count equally, whatever the size of their numbers."
)
# What the first screen holds beside the plots.
_AROUND_PIXELS = 470
# These rows keep their height, whatever a toggle puts into them.
_HEADLINE_PIXELS = 52
_TWO_LINES = 48
_CAUTION_PIXELS = 42
# What a side's chart of shares leaves free of the side's width.
_GUTTER = 32
# A click stops `fit_ahead` only between its steps, which take about a second at this size.
_MOST_CELLS_AHEAD = 20_000_000


def _other_axes(session: Session, side: str, separation: Separation | None) -> None:
    """Offer other axes, if those show the color more clearly than these."""
    if separation and (other := separation.elsewhere):
        st.button(
            f"Clearer on {axes_in_words(other.components)}",
            help=widgets.plain(f"{further(separation)} Click to show those."),
            icon=":material/lightbulb:",
            key=f"{side} other axes",
            type="tertiary",
            on_click=partial(session.show_axes, other.components),
        )


def _toolbar(session: Session, fits: dict[str, Fit]) -> None:
    a, b = session.choices.a, session.choices.b
    axes = st.popover(
        "Axes", icon=":material/open_with:", type="tertiary", key="axes", on_change="rerun"
    )
    if axes.open:
        with axes:
            drawing.axes(session, fits, session.choices.side)
            drawing.switches(session, fits, with_ends=False)
    st.button(
        "Swap",
        icon=":material/swap_horiz:",
        type="tertiary",
        on_click=session.swap,
        disabled=session.choices.against is not None,
    )
    st.button("Reset", icon=":material/restart_alt:", type="tertiary", on_click=session.reset)
    titles = [change.title for change in changes_between(a, b)]
    differing = listing(dict.fromkeys(filter(None, [session.choices.against, *titles])))
    sides.pin_button(differing or "No difference", session.pin)


def _controls(session: Session, side: str, separation: Separation | None) -> None:
    standardize = partial(session.standardize, side)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        on = session.recipe(side).scale == "standard"
        st.checkbox(
            "Standardize", help=sides.STANDARDIZE, **bound(f"{side} standardize", on, standardize)
        )
        editing = session.view.editing == side
        st.button(
            "Close editor" if editing else "Edit steps",
            icon=":material/tune:",
            key=f"{side} edit",
            type="tertiary",
            on_click=partial(session.view.edit_side, None if editing else side),
        )
        if side == "B" and session.workspace.work.file is not None:
            reading.second_table_menu(session)
        _other_axes(session, side, separation)


def _caution(session: Session, result: Fit, verdict: Verdict | None) -> None:
    """Write what is most likely to mislead in B, with its fix, and the way to B's findings."""
    with widgets.progress("Checking the data") as report:
        check = data_check(result.data, result.recipe, report)
    if verdict and (unpaired := pairing(verdict.facts)):
        st.markdown(f":orange[:material/warning:] {widgets.plain(unpaired[0])}")
    elif found := check.caution:
        warning = f":orange[:material/warning:] **B:** {widgets.plain(found.claim)}"
        st.markdown(warning, width="content")
        if found.action:
            st.button(
                "Fix it",
                key=widgets.once("fix", found.claim),
                help=widgets.plain(found.action),
                on_click=widgets.action(session.apply_finding, "B", found),
            )
    elif {session.recipe(side).scale for side in "AB"} == {"none", "standard"}:
        st.caption(_WHY_STANDARDIZE, width="content")
    st.space("stretch")
    if check.cards:
        st.button(
            f":small[{count(len(check.cards), 'finding')} in B]",
            key="B findings",
            help="Open the Data check",
            type="tertiary",
            on_click=partial(session.open_check, "B"),
        )


def show(session: Session) -> None:
    if reading.awaits_shape(session):
        reading.ask_for_shape(session)
        return
    view, axes = session.view, session.choices.axes
    both = session.sides
    fits, comparison = both.fits, both.comparison
    verdict = verdict_of(comparison, session.color, axes) if comparison else None
    color = sides.color_of(session)

    def above(side: str) -> None:
        _controls(session, side, verdict.separations.get(side) if verdict else None)
        with layout.steady_row(_TWO_LINES, vertical_alignment="center", gap="xxsmall"):
            with st.container():
                if side in fits:
                    sides.heading(side, fits[side], with_notes=False)
                else:
                    sides.failure(side, both.errors[side])
            order_warning(session.recipe(side))
        if error := both.errors.get(side):
            sides.remedy(session, side, error)

    def below(side: str, fitted: Fit) -> None:
        with layout.steady_row(_TWO_LINES, gap=None), st.container():
            st.markdown(widgets.plain(caption(fitted, session.color, axes)))
        widgets.draw(shares_figure(side, fitted, layout.side_width() - _GUTTER), titled=False)
        for note in fitted.notes_beside_title:
            st.caption(widgets.plain(note))

    with st.container(gap="xsmall"):
        with st.container(gap=None):
            with layout.title_row():
                st.subheader("Compare", anchor=False, help=sides.TERMS, width="content")
                taken.show(session, fits)
                _toolbar(session, fits)
            with layout.steady_row(_HEADLINE_PIXELS, gap=None):
                widgets.answer(verdict.headline if verdict else _ONE_SIDED)
            with layout.steady_row(_CAUTION_PIXELS, gap=None):
                # The checks take a while on a large table, so this row is filled last.
                late = st.container(horizontal=True, vertical_alignment="center", gap="small")
        options = PlotOptions(
            layout.width(),
            layout.plot_height(_AROUND_PIXELS),
            axes,
            marked=view.marked,
        ).styled(session.choices)
        sides.side_by_side(both, color, options, above, view, below)
        if fits:
            marks.show(session, fits)
        if matched := session.table("B").pairing.matched:
            st.markdown(widgets.small(" ".join(matched)))
    if "B" in fits:
        with late:
            _caution(session, fits["B"], verdict)
    if comparison and verdict:
        details.show(session, comparison, verdict)


def fit_ahead(session: Session) -> None:
    """Judge the other state of each Standardize box, so that a click finds it in the cache."""
    data = session.data
    if data.on_dask or data.frame.size > _MOST_CELLS_AHEAD or reading.awaits_shape(session):
        return
    for side in "AB":
        recipe = session.standardized(side, on=session.recipe(side).scale != "standard")
        choices = session.choices_with(side, recipe).drawable(data)
        checkpoint()
        if comparison := choices.sides(data).comparison:
            checkpoint()
            verdict_of(comparison, session.color, choices.axes)
