"""Any scenario, and the overview of the core ones."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from dashboard.charts.exhibits import exhibit_figure
from dashboard.charts.scores import score_plots
from dashboard.charts.staging import Stage, stage
from dashboard.controls import sides, widgets
from dashboard.controls.widgets import bound, draw, plain
from dashboard.session.state import Session
from pca_core import InputError, Recipe
from pca_core.teaching.scenarios import SCENARIOS, STANDARDIZE, complete_settings, overview, run
from pca_core.teaching.scenarios.model import Exhibit, Parameter

_SMALL: dict[str, Any] = {"titles": ("Unscaled", "Standardized"), "height": 186, "small": True}


def _stage(session: Session, page: str) -> Stage:
    classic = session.view.classic
    st.toggle("Classic Iris petals", **bound(f"{page} classic", classic, session.view.show_classic))
    return stage(session.data, session.analysis.a, session.analysis.color, classic)


def _control(session: Session, page: str, on: Stage, parameter: Parameter, value: Any) -> None:
    def change(new: Any) -> None:
        session.view.adjust(
            page, **{parameter.key: dict(Recipe(units=new).units) if isinstance(new, dict) else new}
        )

    key = f"{page} {parameter.key}"
    options = parameter.options(on.table)
    if parameter.kind == "factors":
        widgets.unit_factors(key, options, value, change)
    elif parameter.kind == "menu":
        widgets.menu(parameter.label, key, options, value, change)
    else:
        st.select_slider(
            parameter.label,
            list(options),
            format_func=options.__getitem__,
            **bound(key, value, change),
        )


def _onward(label: str, session: Session, page: str) -> None:
    look: dict[str, Any] = {"icon": ":material/arrow_forward:", "icon_position": "right"}
    st.page_link(session.pages[page], label=label, **look)


def _exhibits(exhibits: Sequence[Exhibit]) -> None:
    """Two to a row, but a table with sentences or many columns gets a row of its own."""
    free: list[Any] = []
    for exhibit in exhibits:
        figure = exhibit_figure(exhibit)
        table = exhibit.table
        wide = not figure and (
            table.shape[1] > 2 or table.select_dtypes("number").size < table.size
        )
        free = [st.container()] if wide else free or list(st.columns(2, gap="medium"))
        with free.pop(0):
            if figure:
                draw(figure)
            else:
                st.markdown(f"**{plain(exhibit.title)}**")
                widgets.table(table)
                st.caption(plain(exhibit.caption))


def show(page: str, session: Session) -> None:
    scenario = SCENARIOS[page]
    keys = list(SCENARIOS)
    top = st.container(gap="xsmall")
    with top.container(horizontal=True, vertical_alignment="center", height=40, border=False):
        st.subheader(scenario.question, anchor=False, help=sides.TERMS)
        on = _stage(session, page)
        given = session.view.settings.get(page, {})
        settings, refused = complete_settings(scenario, on.table, given)
        kept = settings | {"classic": on.classic}
        sides.pin_button(scenario.title, lambda name: session.pin(name, page, kept))
        _onward("Next", session, (*keys, "scenarios")[keys.index(page) + 1])
    with top:
        headline = st.container()
        with st.container(horizontal=True, gap="medium"):
            for parameter in scenario.parameters:
                _control(session, page, on, parameter, settings[parameter.key])
        outcome = run(page, on.table, settings)
        with headline:
            widgets.steady_answer(outcome.takeaway or sides.ONE_SIDED)
        for column, side, flag, result, name in zip(
            st.columns(2), "AB", STANDARDIZE, outcome.fits, outcome.names, strict=True
        ):
            with column.container(gap="xxsmall"):
                change = partial(
                    lambda flag, value: session.view.adjust(page, **{flag: value}), flag
                )
                st.checkbox(
                    "Standardize",
                    help=sides.STANDARDIZE,
                    **bound(f"{page} {flag}", settings[flag], change),
                )
                sides.heading(side, result, name)
        sides.plots(
            outcome.fits, outcome.comparison, on.color, equal=scenario.equal_axes, height=410
        )
        if notes := ([on.note] if (on.note) else []) + [
            f"“{label}” does not fit this table, and was reset." for label in refused
        ]:
            st.caption(plain(" ".join(notes)))

    _exhibits(outcome.exhibits)
    if outcome.comparison:
        st.markdown(f"**A against B, as drawn.** {plain(outcome.comparison.summary)}")


def show_overview(session: Session) -> None:
    core = [key for key, scenario in SCENARIOS.items() if scenario.core]
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", height=40, border=False):
            st.subheader("Scenarios: does standardizing cure it?", anchor=False, help=sides.TERMS)
            on = _stage(session, "scenarios")
        for start in range(0, len(core), 2):
            for column, key in zip(st.columns(2), core[start : start + 2], strict=False):
                with column.container(border=True, gap=None):
                    _onward(f"**{SCENARIOS[key].title}**", session, key)
                    try:
                        c, cure = overview(key, on.table)
                    except InputError as error:
                        st.info(plain(error))
                        continue
                    st.container(height=46, border=False).markdown(plain(cure))
                    look: dict[str, Any] = _SMALL | {"equal": SCENARIOS[key].equal_axes}
                    draw(score_plots((c.a, c.b), c.pair.signs, on.color, **look), titled=False)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("More scenarios:", width="content")
            for key in SCENARIOS:
                if key not in core:
                    st.page_link(session.pages[key])
        st.caption(plain(on.note))
