"""Any scenario, and the overview of the core ones."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dashboard.charts.colors import shared_legend
from dashboard.charts.comparison_figures import (
    ScenarioData,
    exhibit_figure,
    plot_options,
    scenario_data,
)
from dashboard.charts.score_plots import SMALL_POINTS, score_plots
from dashboard.controls import layout, sides, tables, widgets
from dashboard.controls.widgets import bound, draw, plain, tagged
from dashboard.session.state import Session
from dashboard.session.tab import screen
from pca_core import Recipe
from pca_core.comparing.summary import in_detail
from pca_core.scenarios import SCENARIOS, complete_settings, overview, run
from pca_core.scenarios.outcome import STANDARDIZE, Outcome
from pca_core.scenarios.parts import Exhibit, Parameter, Settings
from pca_core.scenarios.scales import matrix_of

# What the first screen holds beside a scenario's plots, and beside the overview's two rows of them.
_AROUND_PLOTS = 500
_AROUND_OVERVIEW = 540
_CARD_PIXELS = 40
_LOWEST_SMALL_PLOT = 110
_LINE_PIXELS = 24
# Below this width, the longest headline and the longest explanation each take one more line.
_ROOMY = 940
_MATRIX_COLUMNS = 6


def _chosen_data(session: Session, page: str) -> ScenarioData:
    classic = session.classic
    st.toggle("Classic Iris petals", **bound(f"{page} classic", classic, session.show_classic))
    return scenario_data(session.data, session.choices.a, session.color, classic)


def _control(
    session: Session, page: str, on: ScenarioData, parameter: Parameter, value: Any
) -> None:
    def change(new: Any) -> None:
        session.adjust(
            page, **{parameter.key: dict(Recipe(units=new).units) if isinstance(new, dict) else new}
        )

    key = f"{page} {parameter.key}"
    options = parameter.options(on.table)
    if parameter.kind == "factors":
        widgets.unit_menus(key, value, change)
        with st.popover("Choose columns"):
            widgets.unit_columns(key, options, value, change)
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
    """Draw exhibits two to a row, but a wide chart or table gets a row of its own."""
    free: list[Any] = []
    for exhibit in exhibits:
        figure = exhibit_figure(exhibit)
        table = exhibit.table
        has_text = table.select_dtypes("number").size < table.size
        wide = figure.wide if figure else table.shape[1] > 2 or has_text
        free = [st.container()] if wide else free or layout.halves()
        with free.pop(0):
            if figure:
                draw(figure)
            else:
                st.markdown(f"**{plain(exhibit.title)}**")
                tables.as_text(table)
                st.caption(plain(exhibit.caption))


def _switch(session: Session, page: str, name: str, on: bool) -> dict[str, Any]:
    return bound(f"{page} {name}", on, lambda new: session.adjust(page, **{name: new}))


def _is_on(session: Session, page: str, name: str) -> bool:
    return session.settings(page).get(name) is True


def _controls(session: Session, page: str, on: ScenarioData, settings: Settings) -> None:
    scenario = SCENARIOS[page]
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        for each in scenario.parameters:
            if each.place == "plots":
                _control(session, page, on, each, settings[each.key])
        if more := [each for each in scenario.parameters if each.place == "more"]:
            with st.popover("More"):
                for each in more:
                    _control(session, page, on, each, settings[each.key])
        if scenario.about_scaling:
            shown = _is_on(session, page, "matrices")
            st.toggle("Show the matrices", **_switch(session, page, "matrices", shown))


def _verdict(outcome: Outcome) -> None:
    """Write the headline and its lines, in rows that keep their height when a box is ticked."""
    extra = int(layout.width() < _ROOMY)
    widgets.steady_answer(outcome.headline, lines=2 + extra)
    for lead, text in outcome.lines:
        with layout.steady_row((1 + extra) * _LINE_PIXELS, gap=None):
            st.markdown(f"**{lead}** {plain(text)}")


def _above(session: Session, page: str, outcome: Outcome, side: str) -> None:
    k = "AB".index(side)
    state = _switch(session, page, STANDARDIZE[k], outcome.standardized[k])
    with st.container(horizontal=True, vertical_alignment="top", wrap=False):
        st.checkbox("Standardize", help=sides.STANDARDIZE, **state)
        st.markdown(tagged(side, outcome.titles[k]))
    if error := outcome.sides.errors.get(side):
        st.info(plain(outcome.experiment.nothing_left or error))


def _matrices(session: Session, page: str, outcome: Outcome) -> None:
    """Draw the matrix that each side decomposes, in the place of its plot."""
    for side, place in zip("AB", layout.halves(gap="small"), strict=True):
        with place.container(gap="xxsmall"):
            _above(session, page, outcome, side)
            fitted = outcome.sides.fits.get(side)
            if fitted and (figure := exhibit_figure(matrix_of(fitted, _MATRIX_COLUMNS))):
                draw(figure, titled=False)


def show(page: str, session: Session) -> None:
    scenario = SCENARIOS[page]
    keys = list(SCENARIOS)
    with st.container(gap="xsmall"):
        with st.container(gap=None):
            with layout.title_row():
                st.subheader(scenario.question, anchor=False, help=sides.TERMS)
                on = _chosen_data(session, page)
                given = session.settings(page)
                settings, refused = complete_settings(scenario, on.table, given)
                kept = settings | {"classic": on.classic}
                sides.pin_button(scenario.title, lambda name: session.pin(name, page, kept))
                _onward("Next", session, (*keys, "scenarios")[keys.index(page) + 1])
            # The controls come first in the run, so that a setting that fails can be taken back.
            verdict = st.container(gap=None)
        _controls(session, page, on, settings)
        outcome = run(page, on.table, settings)
        with verdict:
            _verdict(outcome)
        if scenario.about_scaling and _is_on(session, page, "matrices"):
            _matrices(session, page, outcome)
        else:
            options = plot_options(outcome, layout.width(), layout.plot_height(_AROUND_PLOTS))
            above = partial(_above, session, page, outcome)
            sides.side_by_side(outcome.sides, on.color, options, above)
        reset = [f"“{label}” does not fit this table, and was reset." for label in refused]
        if notes := " ".join([on.note, *reset]).strip():
            st.caption(plain(notes))

    for each in scenario.parameters:
        if each.place == "exhibits":
            _control(session, page, on, each, settings[each.key])
    _exhibits(outcome.exhibits)
    if outcome.comparison:
        st.markdown(f"**Details.** {plain(in_detail(outcome.comparison.facts))}")


def _card(session: Session, key: str, on: ScenarioData, standardized: bool) -> None:
    _onward(f"**{SCENARIOS[key].title}**", session, key)
    outcome = overview(key, on.table, standardized)
    st.markdown(plain(outcome.experiment.brief))
    st.markdown(f"**{plain(outcome.answer)}**")
    if c := outcome.comparison:
        height = max((screen().height - _AROUND_OVERVIEW) // 2, _LOWEST_SMALL_PLOT)
        options = plot_options(outcome, layout.side_width() - _CARD_PIXELS, height)
        options = replace(options, titles=outcome.names, small=True)
        figure = score_plots({"A": c.a, "B": c.b}, on.color, options)
        draw(replace(figure, caption=""), titled=False)


def show_overview(session: Session) -> None:
    core = [key for key, scenario in SCENARIOS.items() if scenario.core]
    standardized = _is_on(session, "scenarios", "standardize")
    with st.container(gap="xsmall"):
        with layout.title_row():
            st.subheader("Scenarios: does standardizing cure it?", anchor=False, help=sides.TERMS)
            state = _switch(session, "scenarios", "standardize", standardized)
            st.checkbox("Standardize", help=sides.STANDARDIZE, **state)
            on = _chosen_data(session, "scenarios")
        for start in range(0, len(core), 2):
            for place, key in zip(
                layout.halves(gap="small"), core[start : start + 2], strict=False
            ):
                with place.container(border=True, gap=None, height="stretch"):
                    _card(session, key, on, standardized)
        if legend := shared_legend(on.color, layout.width()):
            draw(legend, titled=False)
        sampled = (
            "Each plot shows a fixed sample of the rows." if on.table.n_rows > SMALL_POINTS else ""
        )
        if notes := f"{on.note} {sampled}".strip():
            st.caption(plain(notes))
