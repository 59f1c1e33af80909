"""Two recipes side by side."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.charts.score_plots import PlotOptions
from dashboard.charts.small_multiples import strips
from dashboard.controls import layout, sides, table_of_b, widgets
from dashboard.controls.editor import chain_of_steps
from dashboard.controls.widgets import bound
from dashboard.results import Result, fit_sides
from dashboard.session.state import Session
from dashboard.views import details, marks
from pca_core import Fit, compare
from pca_core.diagnostics import find
from pca_core.inference.noise_floor import noise_floor
from pca_core.inference.separation import Separation, axes_in_words, further
from pca_core.narrating.verdict import verdict
from pca_core.steps.changes import changes_between
from pca_core.wording import count, listing

MOST_COMPONENTS = 99
# What a side's row holds beside its steps, and the first screen beside the plots.
_CONTROLS_PIXELS = 240
_SECOND_TABLE_PIXELS = 85
_OTHER_AXES_PIXELS = 170
_AROUND_PIXELS = 410
# A side's title is as tall without the button beside it as with it.
_HEADING_PIXELS = 38


def _outlined(session: Session) -> bool:
    return session.view.settings.get("compare", {}).get("ellipses") is not False


def _heading(session: Session, side: str, result: Result, shown: Separation | None) -> None:
    """Write a side's title, and offer other axes if those show the color and these do not."""
    other = shown.elsewhere if shown else None
    room = layout.side_width() - (_OTHER_AXES_PIXELS if other else 0)
    with layout.steady_row(_HEADING_PIXELS, vertical_alignment="center"):
        with st.container(gap="xxsmall", width="content"):
            sides.heading(side, result, room=room)
        if shown and other:
            st.button(
                f"Clearer on {axes_in_words(other.components)}",
                help=widgets.plain(f"{further(shown)} Click to show those."),
                icon=":material/lightbulb:",
                key=f"{side} other axes",
                type="tertiary",
                on_click=partial(session.view.show_axes, other.components),
            )


def _toolbar(session: Session, size: int) -> None:
    a, b = session.analysis.a, session.analysis.b
    axes = st.popover(
        "Axes", icon=":material/open_with:", type="tertiary", key="axes", on_change="rerun"
    )
    if axes.open:
        names = {k: f"PC{k + 1}" for k in range(max(size, 2))}
        with axes:
            for i, label in enumerate(("Across", "Up")):
                widgets.menu(
                    label,
                    f"axis {i}",
                    names,
                    session.view.components[i],
                    partial(session.view.set_axis, i),
                )
            change = bound(
                "ellipses",
                _outlined(session),
                lambda on: session.view.adjust("compare", ellipses=on),
            )
            st.toggle(
                "Ellipses", help="Each holds about 95% of a group of four rows or more.", **change
            )
    st.button(
        "Swap",
        icon=":material/swap_horiz:",
        type="tertiary",
        on_click=session.swap,
        disabled=session.analysis.against is not None,
    )
    st.button("Reset", icon=":material/restart_alt:", type="tertiary", on_click=session.reset)
    titles = [change.title for change in changes_between(a, b)]
    differing = listing(dict.fromkeys(filter(None, [session.analysis.against, *titles])))
    sides.pin_button(differing or "No difference", session.pin)


def _controls(session: Session, side: str) -> None:
    def standardize(on: bool) -> None:
        session.edit(side, scale="standard" if on else "none")

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        on = session.recipe(side).scale == "standard"
        st.checkbox(
            "Standardize", help=sides.STANDARDIZE, **bound(f"{side} standardize", on, standardize)
        )
        has_menu = side == "B" and session.work.desk.file is not None
        room = layout.side_width() - _CONTROLS_PIXELS - (_SECOND_TABLE_PIXELS if has_menu else 0)
        chain_of_steps(side, session.recipe(side), room)
        editing = session.view.editing == side
        st.button(
            "Close editor" if editing else "Edit steps",
            icon=":material/tune:",
            key=f"{side} edit",
            type="tertiary",
            on_click=partial(session.view.edit_side, None if editing else side),
        )
        if has_menu:
            table_of_b.choose(session)


def _point_to_findings(session: Session, fits: dict[str, Fit], place: Any) -> None:
    """Link to the findings of the first side that has any."""
    for side, fitted in fits.items():
        with widgets.progress("Checking the data") as report:
            findings = find(fitted.data, fitted.recipe, report)
        if fixable := sum(bool(finding.action) for finding in findings):
            label = count(fixable, "finding")
            if not layout.is_narrow():
                label = f"Data check has {label} for {side}"
            place.page_link(session.pages["check"], label=label, icon=":material/warning:")
            session.view.check(side)
            return


def show(session: Session) -> None:
    view = session.view
    results = a, b = fit_sides(session.analysis, session.data)
    fits = {side: each for side, each in zip("AB", results, strict=True) if isinstance(each, Fit)}
    comparison = compare(a, b) if isinstance(a, Fit) and isinstance(b, Fit) else None
    size = min(max((f.most_components for f in fits.values()), default=0), MOST_COMPONENTS)
    view.limit_axes(size)
    said = verdict(comparison, session.color, view.components) if comparison else None
    color = sides.color_of(session)

    def above(side: str, result: Result) -> None:
        _controls(session, side)
        _heading(session, side, result, said.sides.get(side) if said else None)
        if not isinstance(result, Fit):
            sides.remedy(session, side, result)

    with st.container(gap="xsmall"):
        with layout.title_row():
            st.subheader("Compare", anchor=False, help=sides.TERMS, width="content")
            pointer = st.container(width="content")
            st.space("stretch")
            _toolbar(session, size)
        widgets.headline(said.headline if said else sides.ONE_SIDED)
        options = PlotOptions(
            layout.width(),
            layout.plot_height(_AROUND_PIXELS),
            view.components,
            marked=view.marked,
            ellipses=_outlined(session),
        )
        sides.side_by_side(results, comparison, color, options, above, view.mark)
        if comparison and said:
            # The resampling limit joins this line late. Below the plots, that moves none of them.
            figures = st.empty()
            figures.markdown(widgets.small(said.details()))
        if fits:
            marks.show(session, fits, comparison)
        if matched := session.table("B").origin.matched[1:]:
            st.markdown(widgets.small(" ".join(matched)))

    if comparison and said:
        # Its place is right below the plots, but its fits must not hold up anything else.
        step_by_step = st.container(gap="xsmall")
        details.show(session, comparison)
        with step_by_step:
            for figure in strips(comparison, color, layout.width()):
                widgets.draw(figure)
        with widgets.progress("Resampling the rows") as report:
            floor = noise_floor(fits, report)
        figures.markdown(widgets.small(said.details(floor)))
    _point_to_findings(session, fits, pointer)
