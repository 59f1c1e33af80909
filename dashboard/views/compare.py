"""Two recipes side by side."""

import math
from functools import partial

import streamlit as st

from dashboard.charts.strip import strips
from dashboard.controls import second_table, sides, widgets
from dashboard.controls.editor import chain_of_steps
from dashboard.controls.sides import Result
from dashboard.controls.widgets import bound
from dashboard.session.state import Session
from dashboard.views import details
from pca_core import Fit, compare
from pca_core.comparing import verdict
from pca_core.comparing.separation import axes_in_words, further
from pca_core.comparing.showing import Showing
from pca_core.diagnostics import find
from pca_core.steps.changes import changes_between
from pca_core.uncertainty.answer import answer
from pca_core.uncertainty.noise_floor import in_detail, noise_floor, room_for_caveats
from pca_core.wording import count, listing

MOST_COMPONENTS = 99
# Characters in one line of small type.
_SMALL_LINE = 165
_PLOT_PIXELS = 410


def _outlined(session: Session) -> bool:
    return session.view.settings.get("compare", {}).get("ellipses") is not False


def _other_axes(session: Session, side: str, shown: Showing) -> None:
    """Offers the axes that show what these do not."""
    other = shown.elsewhere
    if other and other.main_component is not None:
        st.button(
            f"The color lies in PC{other.main_component + 1}. Show "
            f"{axes_in_words(other.components)}",
            help=widgets.plain(further(shown)),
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


def _controls(session: Session, side: str, result: Result) -> None:
    def standardize(on: bool) -> None:
        session.edit(side, scale="standard" if on else "none")

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        on = session.recipe(side).scale == "standard"
        st.checkbox(
            "Standardize", help=sides.STANDARDIZE, **bound(f"{side} standardize", on, standardize)
        )
        chain_of_steps(side, session.recipe(side))
        editing = session.view.editing == side
        st.button(
            "Close editor" if editing else "Edit steps",
            icon=":material/tune:",
            key=f"{side} edit",
            type="tertiary",
            on_click=partial(session.view.edit_side, None if editing else side),
        )
        if side == "B":
            second_table.choose(session)
    sides.heading(side, result, one_line=True)
    if not isinstance(result, Fit):
        sides.remedy(session, side, result)


def show(session: Session) -> None:
    data = session.data
    analysis = session.analysis
    results = a, b = analysis.results(data, max(session.view.components) + 1)
    comparison = compare(a, b) if isinstance(a, Fit) and isinstance(b, Fit) else None
    size = min(
        max((r.model.most_components for r in results if isinstance(r, Fit)), default=0),
        MOST_COMPONENTS,
    )
    session.view.limit_axes(size)

    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
            st.subheader("Compare", anchor=False, help=sides.TERMS, width="content")
            pointer = st.container(width="content")
            st.space("stretch")
            _toolbar(session, size)
        said = answer(comparison, analysis.color, session.view.components) if comparison else None
        matched = session.table("B").origin.matched
        picture = "".join(f"{each} " for each in (*matched[:1], said and said.picture) if each)
        detail = picture + verdict.in_detail(comparison.pair.facts) if comparison else ""
        late = room_for_caveats(comparison.a, comparison.b) if comparison else 0
        lines = max(2, math.ceil((len(detail) + late) / _SMALL_LINE))
        figures = widgets.steady_answer(
            said.headline if said else sides.ONE_SIDED, 22 * lines + 4
        ).empty()
        figures.markdown(widgets.small(detail))
        for column, side, result in zip(st.columns(2), "AB", results, strict=True):
            with column.container(gap="xxsmall"):
                _controls(session, side, result)
                if said and side in said.sides:
                    _other_axes(session, side, said.sides[side])
        sides.plots(
            results,
            comparison,
            sides.color_of(session),
            components=session.view.components,
            outlined=_outlined(session),
            marked=session.view.marked,
            height=_PLOT_PIXELS,
        )
        if matched:
            st.markdown(widgets.small(" ".join(matched[1:])))

    if comparison:
        # Its place is right below the plots, but its fits must not hold up anything else.
        step_by_step = st.container(gap="xsmall")
        details.show(session, comparison)
        with step_by_step:
            for figure in strips(comparison, sides.color_of(session)):
                widgets.draw(figure)
        with widgets.progress("Resampling the rows") as report:
            floor = noise_floor({"A": comparison.a, "B": comparison.b}, report)
        figures.markdown(widgets.small(picture + in_detail(comparison.pair.facts, floor)))
    if isinstance(a, Fit):
        with widgets.progress("Checking the data") as report:
            findings = [finding for finding in find(data, analysis.a, report) if finding.action]
        if findings:
            label = f"Data check has {count(len(findings), 'finding')} for A"
            pointer.page_link(session.pages["check"], label=label, icon=":material/warning:")
