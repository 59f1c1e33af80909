"""What in the table bends the PCA, by how much, and the fix."""

from functools import partial

import streamlit as st

from dashboard.charts.score_plots import PlotOptions
from dashboard.controls import layout, sides, widgets
from dashboard.controls.widgets import action, plain
from dashboard.session.state import Session
from dashboard.session.view import Preview
from dashboard.views import rows
from pca_core import Finding, Fit
from pca_core.diagnostics import data_check
from pca_core.diagnostics.checks import CHECKS
from pca_core.diagnostics.finding import effect_in_words, why_no_fix
from pca_core.saving.choices import Choices

_AROUND_PIXELS = 420


def _reach(session: Session, side: str, finding: Finding) -> str:
    return "Fix both sides" if session.fixes_both(finding) else f"Fix side {side}"


def _card(session: Session, side: str, finding: Finding) -> None:
    def preview() -> None:
        table = session.table(side)
        session.view.preview = Preview(side, finding, table.fingerprint, session.recipe(side))
        session.go("preview")

    item = finding.code, finding.columns, finding.rows, finding.action
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            st.markdown(f"**{CHECKS[finding.code].title}.** {plain(finding.message)}")
            if finding.action:
                st.markdown(
                    f":small[**Fix:** {plain(finding.action)}. **Effect:** "
                    f"{plain(effect_in_words(finding))}]"
                )
            elif reason := why_no_fix(finding):
                st.markdown(widgets.small(reason))
        if finding.action:
            st.button(
                "Show me",
                key=widgets.once("show", item),
                help="Compare with and without this fix",
                on_click=preview,
            )
            st.button(
                "Apply",
                key=widgets.once("apply", item),
                help=_reach(session, side, finding),
                on_click=action(session.apply_finding, side, finding),
            )


def _findings(session: Session, side: str, fitted: Fit) -> None:
    with widgets.progress("Checking the table and measuring each fix") as report:
        check = data_check(fitted.data, fitted.recipe, report)
    with st.container(gap="xsmall"):
        widgets.answer(check.headline)
        sides.heading(side, fitted)
        for finding in check.cards:
            _card(session, side, finding)
        if check.minor:
            with st.expander(check.minor_line):
                for finding in check.minor:
                    _card(session, side, finding)


def show(session: Session) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Data check", anchor=False, help=sides.TERMS)
        side = session.view.checked
        widgets.radio(
            "Side to check",
            "checked",
            {each: f"Side {each}" for each in "AB"},
            side,
            session.view.check,
            horizontal=True,
            label_visibility="collapsed",
        )
    both = session.sides
    if error := both.errors.get(side):
        sides.failure(side, error)
        sides.remedy(session, side, error)
        return
    fitted = both.fits[side]
    views = {"Findings": _findings, "Unusual rows": rows.show}
    widgets.tabs(
        "check", {name: partial(view, session, side, fitted) for name, view in views.items()}
    )


def show_preview(session: Session) -> None:
    """One side without and with a fix. Nothing changes until Apply."""
    previewed = session.view.preview
    if previewed is None:
        st.switch_page(session.pages["check"])
    side, finding = previewed.side, previewed.finding
    if (previewed.fingerprint, previewed.recipe) != (
        session.table(side).fingerprint,
        session.recipe(side),
    ):
        session.history.keep_notices()
        st.switch_page(session.pages["check"])

    def apply() -> None:
        session.view.preview = None
        session.apply_finding(side, finding)
        session.go("check")

    recipes = session.recipe(side), finding.fix(session.recipe(side))
    both = Choices(*recipes).sides(session.table(side))
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader("Preview of a fix", anchor=False, help=sides.TERMS)
            reach = _reach(session, side, finding)
            st.button("Apply", "once apply", reach, action(apply), type="primary")
            st.button("Close", on_click=partial(session.go, "check"))
        widgets.answer(f"{finding.action}. {effect_in_words(finding)}")
        st.markdown(widgets.small(finding.message))
        names = {"A": f"Side {side} as it is", "B": "With the fix"}

        def above(place: str) -> None:
            st.markdown(f"**{names[place]}**")
            if error := both.errors.get(place):
                st.warning(plain(error))

        options = PlotOptions(
            layout.width(),
            layout.plot_height(_AROUND_PIXELS),
            lines=session.choices.lines,
        )
        sides.side_by_side(both, sides.color_of(session), options, above)
