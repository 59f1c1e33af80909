"""Any scenario, and the overview of the core ones."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from dashboard.charts.scenario_figures import ScenarioData, exhibit_figure, scenario_data
from dashboard.charts.score_plots import PlotOptions, score_plots
from dashboard.charts.small_multiples import shared_legend
from dashboard.controls import layout, sides, tables, widgets
from dashboard.controls.widgets import bound, draw, plain
from dashboard.results import Result
from dashboard.session.state import Session
from dashboard.session.tab import screen
from pca_core import InputError, Recipe
from pca_core.comparing.comparison import facing
from pca_core.teaching.scenarios import SCENARIOS, STANDARDIZE, complete_settings, overview, run
from pca_core.teaching.scenarios.parts import Exhibit, Parameter

# What the first screen holds beside a scenario's plots, and beside the overview's two rows of them.
_AROUND_PLOTS = 470
_AROUND_OVERVIEW = 540
_CARD_PIXELS = 40
_LOWEST_SMALL_PLOT = 110


def _chosen_data(session: Session, page: str) -> ScenarioData:
    classic = session.view.classic
    st.toggle("Classic Iris petals", **bound(f"{page} classic", classic, session.view.show_classic))
    return scenario_data(session.data, session.analysis.a, session.color, classic)


def _control(
    session: Session, page: str, on: ScenarioData, parameter: Parameter, value: Any
) -> None:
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


def show(page: str, session: Session) -> None:
    scenario = SCENARIOS[page]
    keys = list(SCENARIOS)
    top = st.container(gap="xsmall")
    with top, layout.title_row():
        st.subheader(scenario.question, anchor=False, help=sides.TERMS)
        on = _chosen_data(session, page)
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
            widgets.headline(outcome.takeaway or sides.ONE_SIDED)

        def above(side: str, result: Result) -> None:
            k = "AB".index(side)
            flag = STANDARDIZE[k]
            state = bound(
                f"{page} {flag}", settings[flag], lambda on: session.view.adjust(page, **{flag: on})
            )
            st.checkbox("Standardize", help=sides.STANDARDIZE, **state)
            sides.heading(side, result, outcome.names[k])
            if isinstance(result, InputError):
                sides.remedy(session, "A", result, side)

        height = layout.plot_height(_AROUND_PLOTS)
        options = PlotOptions(layout.width(), height, equal_axes=scenario.equal_axes)
        sides.side_by_side(outcome.fits, on.color, options, above)
        reset = [f"“{label}” does not fit this table, and was reset." for label in refused]
        if notes := " ".join([on.note, *reset]).strip():
            st.caption(plain(notes))

    _exhibits(outcome.exhibits)
    if outcome.comparison:
        st.markdown(f"**A against B, as drawn.** {plain(outcome.comparison.summary)}")


def _card(session: Session, key: str, on: ScenarioData) -> None:
    with st.container(gap=None):
        _onward(f"**{SCENARIOS[key].title}**", session, key)
        try:
            c, cure = overview(key, on.table)
        except InputError as error:
            st.info(plain(error))
            sides.remedy(session, "A", error, key)
            return
        st.markdown(plain(cure))
    options = PlotOptions(
        layout.side_width() - _CARD_PIXELS,
        max((screen().height - _AROUND_OVERVIEW) // 2, _LOWEST_SMALL_PLOT),
        titles=("Unscaled", "Standardized"),
        equal_axes=SCENARIOS[key].equal_axes,
        small=True,
    )
    draw(score_plots({"A": c.a, "B": facing(c.b, c.a)}, on.color, options), titled=False)


def show_overview(session: Session) -> None:
    core = [key for key, scenario in SCENARIOS.items() if scenario.core]
    with st.container(gap="xsmall"):
        with layout.title_row():
            st.subheader("Scenarios: does standardizing cure it?", anchor=False, help=sides.TERMS)
            on = _chosen_data(session, "scenarios")
        if legend := shared_legend(on.color, layout.width()):
            draw(legend, titled=False)
        for start in range(0, len(core), 2):
            for place, key in zip(
                layout.halves(gap="small"), core[start : start + 2], strict=False
            ):
                with place.container(
                    border=True, gap=None, height="stretch", vertical_alignment="distribute"
                ):
                    _card(session, key, on)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown("More scenarios:", width="content")
            for key in SCENARIOS:
                if key not in core:
                    st.page_link(session.pages[key])
        st.caption(plain(on.note))
