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
    scenario_chart,
    scenario_data,
)
from dashboard.charts.lettering import text_width
from dashboard.charts.score_plots import SMALL_POINTS
from dashboard.charts.turning import turning_figure
from dashboard.controls import layout, sides, tables, widgets
from dashboard.controls.widgets import bound, draw, plain, tagged
from dashboard.session.state import Session
from dashboard.session.tab import screen
from pca_core import Recipe
from pca_core.comparing.summary import in_detail
from pca_core.scenarios import (
    SCENARIOS,
    complete_settings,
    for_your_result,
    in_your_table,
    overview,
    run,
    starting_recipe,
)
from pca_core.scenarios.outcome import STANDARDIZE, Outcome
from pca_core.scenarios.parts import Exhibit, Parameter, Settings
from pca_core.scenarios.scales import matrix_of

# What the first screen holds beside a scenario's plots, and beside the overview's two rows of them.
_AROUND_PLOTS = 525
_AROUND_OVERVIEW = 600
_CARD_PIXELS = 40
_ANSWER_PIXELS = 48
_LOWEST_SMALL_PLOT = 70
# The headline and the line on standardizing, and how much more they take below a roomy width.
_VERDICT_PIXELS = 78
_WRAPPED_PIXELS = 50
_ROOMY = 940
_TAB_FONT = 13
_TAB_PADDING = 22
_MATRIX_COLUMNS = 6
_ABOUT_MATRICES = (
    "Unscaled PCA works on the covariance matrix, where wide columns have the large numbers. "
    "Standardized PCA works on the correlation matrix, where every column has 1 on the diagonal."
)


def _tabs(session: Session) -> None:
    """Link to the overview and to each scenario, the core ones first."""

    def tab(page: str, label: str) -> None:
        # A fixed width, or the open tab's bold type would push the others aside.
        width = int(text_width(label, _TAB_FONT)) + _TAB_PADDING
        st.page_link(session.pages[page], label=label, icon="", width=width)

    with st.container(horizontal=True, gap=None, vertical_alignment="center"):
        tab("scenarios", "Overview")
        for core in (True, False):
            st.markdown(":gray[│]", width=_TAB_PADDING, text_alignment="center")
            for key, each in SCENARIOS.items():
                if each.core == core:
                    tab(key, each.label)


def _chosen_data(session: Session, page: str) -> ScenarioData:
    classic = session.classic
    st.toggle(
        "Classic Iris petals",
        **bound(f"{page} classic", classic, session.setter("scenarios", "classic")),
    )
    recipe = starting_recipe(session.choices, session.settings(page))
    return scenario_data(session.data, recipe, session.color, classic)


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
    elif parameter.kind == "choice":
        offered = parameter.offered(on.table, value)
        widgets.radio(parameter.label, key, offered, value, change, horizontal=True)
    else:
        st.select_slider(
            parameter.label,
            list(options),
            format_func=options.__getitem__,
            **bound(key, value, change),
        )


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
    return bound(f"{page} {name}", on, session.setter(page, name))


def _controls(session: Session, page: str, on: ScenarioData, settings: Settings) -> None:
    scenario = SCENARIOS[page]
    for each in scenario.parameters:
        if each.place == "plots":
            _control(session, page, on, each, settings[each.key])
    if more := [each for each in scenario.parameters if each.place == "more"]:
        with st.popover("More"):
            for each in more:
                _control(session, page, on, each, settings[each.key])
    if scenario.about_scaling:
        shown = session.is_on(page, "matrices")
        st.toggle("Show the matrices", **_switch(session, page, "matrices", shown))


def _verdict(headline: str, cure: str) -> None:
    """Write the headline and the line on standardizing, in a row that keeps its height."""
    height = _VERDICT_PIXELS + (_WRAPPED_PIXELS if layout.width() < _ROOMY else 0)
    with layout.steady_row(height, gap=None), st.container(gap=None):
        widgets.answer(headline)
        st.markdown(plain(cure))


def _above(session: Session, page: str, outcome: Outcome, side: str) -> None:
    k = "AB".index(side)
    state = _switch(session, page, STANDARDIZE[k], outcome.standardized[k])
    with st.container(gap=None):
        st.checkbox("Standardize", help=sides.STANDARDIZE, **state)
        st.markdown(tagged(side, outcome.titles[k]))
    if error := outcome.sides.errors.get(side):
        st.info(plain(outcome.experiment.nothing_left or error))


def _matrices(session: Session, page: str, outcome: Outcome) -> None:
    """Draw the matrix that each side decomposes, in the place of its plot."""
    for side, place in sides.places():
        with place:
            _above(session, page, outcome, side)
            fitted = outcome.sides.fits.get(side)
            if fitted and (figure := exhibit_figure(matrix_of(fitted, _MATRIX_COLUMNS))):
                draw(figure, titled=False)


def _about_own_table(session: Session, page: str, settings: Settings) -> None:
    """Say whether the user's table has the real thing, and what it would do to their result."""
    data, recipe = session.table("B"), session.choices.b
    if found := in_your_table(page, data, recipe):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(plain(found))
            st.button(
                "Data check",
                icon=":material/fact_check:",
                type="tertiary",
                on_click=partial(session.open_check, "B"),
            )
    if effect := for_your_result(page, data, recipe, settings):
        st.markdown(plain(effect))


def _evidence(session: Session, page: str, on: ScenarioData, outcome: Outcome) -> None:
    """Draw what stands below the score plots: the slider, the exhibits and the details."""
    height = layout.plot_height(_AROUND_PLOTS)
    if turning := turning_figure(page, outcome, on.color, layout.width(), height):
        draw(replace(turning, title="Watch it turn"))
    for each in outcome.scenario.parameters:
        if each.place == "exhibits":
            _control(session, page, on, each, outcome.settings[each.key])
    _exhibits(outcome.exhibits)
    if outcome.comparison:
        st.markdown(f"**Details.** {plain(in_detail(outcome.comparison.facts))}")


def show(page: str, session: Session) -> None:
    scenario = SCENARIOS[page]
    as_matrices = scenario.about_scaling and session.is_on(page, "matrices")
    with st.container(gap="xsmall"):
        with st.container(gap=None):
            _tabs(session)
            with layout.title_row():
                st.subheader(scenario.question, anchor=False, help=sides.TERMS)
                on = _chosen_data(session, page)
                given = session.settings(page)
                settings, refused = complete_settings(scenario, on.table, given)
                kept = settings | {"classic": on.classic}
                sides.pin_button(scenario.title, lambda name: session.pin(name, page, kept))
            # The controls come first in the run, so that a setting that fails can be taken back.
            verdict = st.container(gap=None)
            row = st.container(horizontal=True, gap="medium", wrap=layout.is_narrow())
            stretches = any(p.kind != "choice" and p.place == "plots" for p in scenario.parameters)
            width: Any = "stretch" if stretches else "content"
            with row.container(horizontal=True, vertical_alignment="bottom", width=width):
                _controls(session, page, on, settings)
        outcome = run(page, on.table, settings)
        with verdict:
            _verdict(_ABOUT_MATRICES if as_matrices else outcome.headline, outcome.cure)
        if outcome.aside:
            row.markdown(plain(outcome.aside), width="stretch")
        if as_matrices:
            _matrices(session, page, outcome)
            late = st.container(gap=None)
        else:
            options = plot_options(outcome, layout.width(), layout.plot_height(_AROUND_PLOTS))
            above = partial(_above, session, page, outcome)
            chart = partial(scenario_chart, outcome)
            late = sides.side_by_side(outcome.sides, on.color, options, above, chart=chart)
        about_own_table = late.container(gap=None)
        reset = [f"“{label}” does not fit this table, and was reset." for label in refused]
        if notes := " ".join([on.note, *reset]).strip():
            late.caption(plain(notes))
    if not as_matrices:
        _evidence(session, page, on, outcome)
    if not on.classic:
        # The checks take a while on a large table, so these lines come last.
        with about_own_table:
            _about_own_table(session, page, settings)


def _card(session: Session, key: str, on: ScenarioData, standardized: bool) -> None:
    look: dict[str, Any] = {"icon": ":material/arrow_forward:", "icon_position": "right"}
    st.page_link(session.pages[key], label=f"**{SCENARIOS[key].title}**", **look)
    outcome = overview(key, on.table, standardized)
    with layout.steady_row(_ANSWER_PIXELS, gap=None):
        st.markdown(plain(outcome.answer))
    if outcome.comparison:
        height = max((screen().height - _AROUND_OVERVIEW) // 2, _LOWEST_SMALL_PLOT)
        options = plot_options(outcome, layout.side_width() - _CARD_PIXELS, height)
        options = replace(options, titles=outcome.names, small=True)
        figure = scenario_chart(outcome, outcome.sides.fits, on.color, options)
        draw(replace(figure, caption=""), titled=False)


def show_overview(session: Session) -> None:
    core = [key for key, scenario in SCENARIOS.items() if scenario.core]
    standardized = session.is_on("scenarios", "standardize")
    with st.container(gap="xsmall"):
        with st.container(gap=None):
            _tabs(session)
            with layout.title_row():
                st.subheader("Does standardizing cure it?", anchor=False, help=sides.TERMS)
                st.caption("Bars: each column's share of the variance", width="content")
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
